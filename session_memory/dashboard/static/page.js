// The pages work without this. It adds live updates, search as you type, safer forms, and keys.
import { movesRows, patch } from "./patch.js";

const WATCH_MS = 1000;
const TYPING_PAUSE_MS = 150;
const { root } = document.body.dataset;
const byId = (id) => document.getElementById(id);
let newestRequest = 0;
let held = null; // a page that is not shown yet, because it would move what someone is reading

function isReading() {
  const live = byId("live");
  const hasSelection = !getSelection().isCollapsed;
  return scrollY > 0 || hasSelection || live.contains(document.activeElement) || live.querySelector("details[open]");
}

function show(fresh, { keepRows = false } = {}) {
  for (const part of document.querySelectorAll("[data-live]")) {
    if (!(keepRows && part.id === "live")) patch(part, fresh.getElementById(part.id));
  }
  document.title = fresh.title;
  held = keepRows ? fresh : null;
  byId("held").hidden = !held;
}

async function update({ isAskedFor = false } = {}) {
  const request = ++newestRequest;
  const reply = await fetch(document.body.dataset.address || location.href);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (request !== newestRequest || !fresh.getElementById("live")) return;
  document.body.dataset.state = fresh.body.dataset.state;
  document.body.dataset.address ||= fresh.body.dataset.address;
  show(fresh, { keepRows: !isAskedFor && isReading() && movesRows(byId("live"), fresh.getElementById("live")) });
}

async function serverState() {
  const reply = await fetch(root + "state");
  if (!reply.ok) throw new Error(reply.statusText);
  return reply.text();
}

async function watch() {
  try {
    if (!document.hidden) {
      if ((await serverState()) !== document.body.dataset.state) await update();
      byId("offline").hidden = true;
    }
  } catch {
    byId("offline").hidden = false;
  }
  setTimeout(watch, WATCH_MS);
}
// The answer to a form that was refused cannot be asked for again.
if (!("still" in document.body.dataset)) setTimeout(watch, WATCH_MS);

byId("held").addEventListener("click", (event) => event.target.matches("button") && show(held));

for (const form of document.querySelectorAll("form[data-instant]")) {
  let timer;
  const apply = () => {
    const filled = [...new FormData(form)].filter(([, value]) => value);
    history.replaceState(null, "", `${form.action}?${new URLSearchParams(filled)}`);
    update({ isAskedFor: true }).catch(() => {}); // `watch` says when the server is gone
  };
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(apply, TYPING_PAUSE_MS);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply();
  });
}

let isSending = false;
addEventListener("pageshow", () => (isSending = false));

// A form that is sent to a dashboard which has gone would leave the page, and with it the text.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (isSending) return;
  isSending = true;
  try {
    await serverState();
  } catch {
    isSending = false;
    byId("offline").hidden = false;
    if (!form.querySelector(".unsent")) form.append(byId("unsent").content.cloneNode(true));
    return;
  }
  sessionStorage.setItem(location.pathname, scrollY);
  const action = form.action;
  form.action = event.submitter?.getAttribute("formaction") ?? action; // `submit` knows of no button
  form.submit();
  form.action = action;
});

// By the second click of a double click, the next row may have come under the pointer.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
});

// Whoever works down a list goes on where they were.
if (byId("outcome") && !location.pathname.includes("/event/")) scrollTo(0, sessionStorage.getItem(location.pathname));
sessionStorage.clear();

// A phone shows only part of the year.
const shownDay = document.querySelector(".calendar [aria-current]");
shownDay?.closest(".calendar").scrollBy(shownDay.getBoundingClientRect().x - innerWidth / 2, 0);

document.addEventListener("change", (event) => event.target.closest("form[data-switch]")?.submit());

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
  const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
  if (event.key === "/") {
    const box = document.querySelector("[name=q]");
    box ? box.focus() : document.querySelector("#top nav a[href*='/search']").click();
  } else if (step && event.target.closest(".calendar")) {
    const days = [...document.querySelectorAll(".calendar a")];
    days[days.indexOf(event.target) + step]?.focus();
  } else return;
  event.preventDefault();
});
