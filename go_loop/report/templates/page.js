"use strict";
const POLL_MS = 1500;
const PATIENCE_MS = 8000;
const COPIED_MS = 2000;

// A link to a story or a file unfolds it, and takes the keyboard there.
function unfold(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) {
    target.open = true;
    target.querySelector("summary").focus();
  }
}

// Where the browser keeps the clipboard from us, the command is at least selected.
async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(command);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
}

addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (link) setTimeout(unfold, 0, link.hash);
  if (event.target.matches("button.copy")) copy(event.target);
});
unfold(location.hash);

// Makes `old` like `fresh` in place, so that focus, selections and what is unfolded all stay.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const ids = new Set(Array.from(fresh.children, (child) => child.id));
  for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
  let next = old.firstChild;
  for (const wanted of [...fresh.childNodes]) {
    const match = counterpart(wanted, next);
    if (match) {
      removeBetween(next, match);
      next = match.nextSibling;
      update(match, wanted);
    } else {
      old.insertBefore(wanted, next);
    }
  }
  removeBetween(next, null);
}

function removeBetween(node, end) {
  while (node !== end) {
    const following = node.nextSibling;
    node.remove();
    node = following;
  }
}

// The node from `next` on that has the same id. Without an id, only `next` itself will do.
function counterpart(wanted, next) {
  while (wanted.id && next && next.id !== wanted.id) next = next.nextSibling;
  return next && next.nodeName === wanted.nodeName && next.id === wanted.id ? next : null;
}

// What the reader is looking at stays where it is, whatever grows or goes above it.
function keepingThePlace(change) {
  const inView = (element) => element.getBoundingClientRect().bottom > 0;
  const anchors = [];
  let parent = scrollY > 0 && document.querySelector("main");
  while ((parent = parent && [...parent.children].find(inView))) {
    anchors.unshift([parent, parent.getBoundingClientRect().top]);
  }
  change();
  const [anchor, top] = anchors.find(([element]) => element.isConnected) ?? [];
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
}

function warn(cause) {
  const warning = document.getElementById("offline");
  const text = cause && `This page has stopped updating. ${cause}`;
  if (warning.textContent !== text) warning.textContent = text;
  warning.hidden = !cause;
}

// Returns the version that the page then has.
async function refresh(version) {
  const slow = setTimeout(warn, PATIENCE_MS, "go-loop web is running, but does not answer.");
  try {
    const answer = await fetch(location.pathname, { headers: { "If-None-Match": version } });
    const text = await answer.text();
    warn(answer.ok || answer.status === 304 ? "" : text);
    if (!answer.ok) return version;
    const page = new DOMParser().parseFromString(text, "text/html");
    keepingThePlace(() => update(document.querySelector("main"), page.querySelector("main")));
    return answer.headers.get("ETag");
  } catch {
    warn("Nothing listens at this address. If go-loop web was restarted, use its new address.");
    return version;
  } finally {
    clearTimeout(slow);
  }
}

async function poll(version) {
  setTimeout(poll, POLL_MS, document.hidden ? version : await refresh(version));
}
if ("live" in document.body.dataset) setTimeout(poll, POLL_MS, '""');
