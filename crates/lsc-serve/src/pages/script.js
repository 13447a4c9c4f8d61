// Small comforts. Every page works without them.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

let hasUnsentEdits = false;
addEventListener("submit", ({ target }) => {
  hasUnsentEdits = false;
  // This page may itself have come of a form. Back then gets it afresh, instead of offering to send that form again.
  if (!target.closest(".request")) return;
  history.replaceState(null, "", location.href);
  target.toggleAttribute("data-perishable", true);
});

// A page that comes back from the browser's cache may show a request that has been answered since.
addEventListener("pageshow", (event) => {
  if (event.persisted && !hasUnsentEdits && document.querySelector("[data-perishable]")) location.replace(location.href);
});

// The second click of a double click may land on a button of the next page.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

// Enter finishes the edit of a one-line text.
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.isComposing && event.target.matches("textarea.line, .search")) event.preventDefault();
});

addEventListener("input", ({ target }) => {
  hasUnsentEdits ||= !target.matches(".search");
  if (target.matches(".edit") && target.value !== target.defaultValue) target.classList.add("edited");
  if (target.matches(".search")) search(target);
  if (target.type === "file") checkSize(target);
});

// A file that the server would refuse is not sent at all.
function checkSize(box) {
  const most = box.dataset.mostMb;
  box.setCustomValidity(box.files[0]?.size > most * 2 ** 20 ? `This file has over ${most} MB.` : "");
  box.reportValidity();
}

// Shows a document beside its request. A new frame, unlike a new address in the old one, adds no step for Back.
addEventListener("click", (event) => {
  const [link, viewer] = [event.target.closest("a.document"), document.querySelector("#viewer")];
  if (!link || !viewer?.offsetWidth || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const shown = document.createElement(link.dataset.type.startsWith("image/") ? "img" : "iframe");
  viewer.lastElementChild.replaceWith(Object.assign(shown, { src: link.href, title: link.text, alt: link.text }));
  Object.assign(viewer.querySelector("a"), { href: link.href, text: link.text });
  all("a.document").forEach((other) => (other.ariaCurrent = other.href === link.href ? "true" : null));
});

// It only hides entries. The totals, the download and the decision still cover all of them.
function search(box) {
  const plain = (text) => text.toLowerCase().replace(/(\d),(?=\d)/g, "$1");
  const words = plain(box.value).split(/\s+/).filter(Boolean);
  const list = box.closest(".entries");
  const entries = all(".entry", list);
  for (const entry of entries) {
    const text = plain(all(".text, .number, .edit", entry).map((part) => part.value ?? part.textContent).join(" "));
    entry.hidden = !words.every((word) => text.includes(word));
  }
  const found = entries.filter((entry) => !entry.hidden).length;
  const whole = box.form ? "The totals and your decision cover" : "The totals cover";
  list.querySelector(".found").textContent = words.length ? `${found} shown. ${whole} all ${entries.length}.` : "";
}

// What the server last sent for each part of the page, so that a part which is the same is left alone.
const served = new WeakMap();

function adopt(part) {
  served.set(part, part.outerHTML);
  all(".search", part).forEach((box) => (box.hidden = false));
  return part;
}

// Brings the page up to date, and keeps the focus, what is typed and what is unfolded.
async function refresh() {
  const response = await fetch(location.href, { redirect: "manual" });
  if (response.type === "opaqueredirect") return location.reload();
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const [main, focused] = [document.querySelector("main"), document.activeElement];
  const unfolded = all("details[open][id]").map((details) => details.id);
  const stale = new Set(main.children);
  const parts = [...page.querySelector("main").children].map((part) => {
    const same = [...stale].find((old) => served.get(old) === part.outerHTML);
    return stale.delete(same) ? same : adopt(part);
  });
  stale.forEach((old) => old.remove());
  parts.forEach((part, at) => main.children[at] === part || main.insertBefore(part, main.children[at] ?? null));
  unfolded.forEach((id) => document.getElementById(id)?.setAttribute("open", ""));
  if (!focused.isConnected) {
    const name = (element) => `${element.closest("[id]")?.id} ${element.getAttribute("href")} ${element.textContent}`;
    all(focused.tagName, main).find((element) => name(element) === name(focused))?.focus({ preventScroll: true });
  }
  document.title = page.title;
}

function keepFresh() {
  const seconds = document.querySelector("[data-refresh]")?.dataset.refresh;
  // A server that is briefly away is asked again.
  if (seconds) setTimeout(() => refresh().catch(() => {}).then(keepFresh), seconds * 1000);
}

all("main > *").forEach(adopt);
keepFresh();
