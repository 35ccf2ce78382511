"use strict";
const POLL_MS = 1500;

// A link to a story unfolds it, and takes the keyboard there.
function unfold(hash) {
  const story = document.getElementById(hash.slice(1));
  if (story instanceof HTMLDetailsElement) {
    story.open = true;
    story.querySelector("summary").focus();
  }
}
addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (link) setTimeout(unfold, 0, link.hash);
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

async function poll(version) {
  const offline = document.getElementById("offline");
  try {
    if (!document.hidden) {
      const answer = await fetch(location.pathname, { headers: { "If-None-Match": version } });
      if (answer.ok) {
        const page = new DOMParser().parseFromString(await answer.text(), "text/html");
        keepingThePlace(() => update(document.querySelector("main"), page.querySelector("main")));
        version = answer.headers.get("ETag");
      }
      offline.hidden = answer.ok || answer.status === 304;
    }
  } catch {
    offline.hidden = false;
  }
  setTimeout(poll, POLL_MS, version);
}
if ("live" in document.body.dataset) setTimeout(poll, POLL_MS, '""');
