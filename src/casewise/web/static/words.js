// Sentences, numbers and dates in the page's language. A template is written as that of a Notice is.
const words = JSON.parse(document.getElementById("words").textContent);
const PLURAL = /\{([^{}|]*)\|([^{}|]*)\}/g;
const CONTEXT = /\{#([^{}]*)\}$/;
const WORD_AND_PART = /(?:(\p{L}+) )?\{(\w+)(?::([^{}]*))?\}/gu;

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

function written(part, style) {
  if (Array.isArray(part)) return listed(part, style);
  return typeof part === "number" ? number(part, { useGrouping: style === "," }) : part;
}

// A word may change before certain letters, as the Catalan "de" does in "d’Edat".
function before(part, word) {
  const rule = words.sounds.find(([own, , letters]) => own === word && new RegExp(`^(?:${letters})`, "i").test(part));
  const spelled = rule?.[1] ?? word;
  return /['’]$/.test(spelled) ? spelled : `${spelled} `;
}

export function _(template, parts = {}) {
  return translated(template, parts.count).replace(WORD_AND_PART, (field, word, name, style) => {
    const part = written(parts[name], name === "count" ? "," : style);
    return word ? before(part, word) + part : part;
  });
}
