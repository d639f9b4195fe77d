// Unsaved consults. They stay in this tab's session storage, for one user of one casebook.
const page = document.querySelector("meta[name=casewise]").dataset;

function read() {
  try {
    return JSON.parse(sessionStorage.getItem(page.storage)) ?? {};
  } catch {
    return {}; // a browser may forbid storage, and the page then works without drafts
  }
}

function write(kept) {
  try {
    if (kept.parked || Object.keys(kept.forms ?? {}).length) sessionStorage.setItem(page.storage, JSON.stringify(kept));
    else sessionStorage.removeItem(page.storage);
  } catch {}
}

export const drafts = {
  get: (name) => read().forms?.[name],
  set: (name, draft) => write({ ...read(), user: page.user, forms: { ...read().forms, [name]: draft } }),
  drop(name) {
    const kept = read();
    delete kept.forms?.[name];
    write(kept);
  },
  dropAll: () => write({}),
};

async function post(address, fields) {
  const body = new URLSearchParams({ ...fields, csrf_token: page.token });
  const response = await fetch(address, { method: "POST", body, headers: { Accept: "application/json" } });
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

// While their user is signed out, the server holds the drafts and the browser only a key to them.
async function settle() {
  const { user, forms, parked } = read();
  if ("left" in page || (page.user && page.user !== user)) return drafts.dropAll();
  if (page.user && parked) {
    write({ user, forms: JSON.parse((await post(page.drafts, { key: parked })).drafts) ?? forms });
  } else if (!page.user && forms && page.lastUser === user) {
    write({ user, parked: (await post(page.signIn, { drafts: JSON.stringify(forms) })).key });
  }
}

export const settled = settle().catch(() => {});
