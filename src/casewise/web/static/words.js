// Sentences, numbers and dates in the page's language. A template is written as that of a Notice is.
const words = JSON.parse(document.getElementById("words").textContent);
const PLURAL = /\{([^{}|]*)\|([^{}|]*)\}/g;
const CONTEXT = /\{#([^{}]*)\}$/;

export const locale = words.locale;

export function number(value, options = {}) {
  return value.toLocaleString(locale, { maximumFractionDigits: 20, useGrouping: false, ...options });
}

function translated(template, count) {
  const text = template.replace(CONTEXT, "");
  const forms = words.messages[`${text.replace(PLURAL, "$1")}\n${template.match(CONTEXT)?.[1] ?? ""}`];
  if (!forms) return text.replace(PLURAL, count === 1 ? "$1" : "$2");
  return Array.isArray(forms) ? forms.at(words.forms[new Intl.PluralRules(locale).select(count)] ?? -1) : forms;
}

function listed(parts, style) {
  if (style === "+") return parts.join(" + ");
  if (!["and", "or"].includes(style)) return parts.join(", ");
  return new Intl.ListFormat(locale, { type: style === "or" ? "disjunction" : "conjunction" }).format(parts);
}

export function _(template, parts = {}) {
  return translated(template, parts.count).replace(/\{(\w+)(?::([^{}]*))?\}/g, (field, name, style) => {
    const part = parts[name];
    if (Array.isArray(part)) return listed(part, style);
    return typeof part === "number" ? number(part, { useGrouping: name === "count" || style === "," }) : part;
  });
}
