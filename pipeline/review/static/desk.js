// The clerk's desk. The server draws each item; this fetches the next one ahead, and turns keys into requests.

import { enableCropping } from "./crop.js";

// A key that bounces, or is pressed twice, must not decide an item that nobody has looked at.
const SETTLE_MS = 300;
const RENEW_MS = 60_000;
const IDLE_MS = 15 * 60_000;
const REMEMBERED = 2000;

const $ = (selector, within = document) => within.querySelector(selector);
const views = { saliency: true, overlay: false, page: false, ...JSON.parse(localStorage.getItem("views")) };
const decided = [];
let seen = [];
let item, upcoming, shownAt, busy, activeAt;

async function post(path, body = {}) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": $("meta[name=csrf-token]").content };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Try again.");
  });
  const answer = await response.json().catch(() => ({ problem: `The server answered ${response.status}.` }));
  if (answer.problem) throw Object.assign(new Error(answer.problem), { status: response.status });
  return answer;
}

const pathOf = (id, rest = "") => `/items/${encodeURIComponent(id)}${rest}`;

function element(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return document.adoptNode(template.content.firstElementChild);
}

function say(words, tone = "reject") {
  Object.assign($("#message"), { textContent: words, className: tone });
}

const complain = (error) => say(error.message);

// One thing at a time: a key pressed while a request is under way is dropped, not queued.
async function exclusively(work) {
  if (busy) return;
  busy = true;
  await work().catch(complain);
  busy = false;
}

async function fetchNext() {
  const { html, left } = await post(`/next${location.search}`, { seen });
  $("#left").textContent = `${left} in this queue`;
  const next = html && element(html);
  if (next && wantsPage(next)) showPage(next).catch(complain);
  return next;
}

function show(next) {
  item = next;
  shownAt = activeAt = performance.now();
  $("#item").replaceChildren(item ?? $("#done").content.cloneNode(true));
  scrollTo(0, 0);
  if (!item) return;
  history.replaceState(null, "", pathOf(item.dataset.id) + location.search);
  seen = [...seen.filter((id) => id !== item.dataset.id), item.dataset.id].slice(-REMEMBERED);
  upcoming = fetchNext().catch(() => null);
  applyViews();
}

async function advance() {
  // What was fetched ahead has gone stale if the clerk was away, and the queue may have filled since it ran dry.
  const ahead = await upcoming;
  show((performance.now() - shownAt < RENEW_MS && ahead) || (await fetchNext()));
}

async function reopen(id) {
  await upcoming;
  if (item && item.dataset.id !== id) seen = seen.filter((each) => each !== item.dataset.id);
  show(element((await post(pathOf(id, "/open"))).html));
}

async function decide(action) {
  if (!item || $("fieldset", item).disabled || performance.now() - shownAt < SETTLE_MS) return;
  const { id, run, revision, name, crop } = item.dataset;
  const note = $("[name=note]", item).value;
  const body = { action, run_id: run, revision, crop, note, return_code: $("[name=code]:checked", item).value };
  try {
    const answer = await post(pathOf(id, "/decision"), body);
    decided.push({ id, name, run_id: run, revision: answer.revision });
    tell(`${answer.words}: ${name}`, action);
  } catch (error) {
    if (error.status === 409) await reopen(id).then(() => ($("[name=note]", item).value = note));
    throw error;
  }
  await advance();
}

async function undo() {
  if (!decided.length) return;
  const { id, name, ...last } = decided.at(-1);
  await post(pathOf(id, "/decision"), { action: "reopen", ...last }).catch((error) => {
    if (error.status === 409) decided.pop();
    throw error;
  });
  decided.pop();
  tell(`Undone: ${name}`, "plain");
  await reopen(id);
}

function tell(words, tone) {
  say(words, tone);
  $("[data-do=undo]").hidden = !decided.length;
  $("#count").textContent = `${decided.length} decided ·`;
}

const wantsPage = (target) => views.page || "needsPage" in target.dataset;

async function showPage(target, number = target.dataset.shownPage ?? target.dataset.firstPage) {
  const page = String(Math.min(Math.max(Math.round(number) || 1, 1), target.dataset.pages));
  if ($(".page-number", target)) $(".page-number", target).value = page;
  if (page === target.dataset.shownPage) return;
  target.dataset.shownPage = page;
  const { html } = await post(pathOf(target.dataset.id, `/pages/${page}`)).catch((error) => {
    delete target.dataset.shownPage;
    throw error;
  });
  if (page !== target.dataset.shownPage) return;
  const sheet = element(html);
  $(".page-slot", target).replaceChildren(sheet);
  if (sheet.dataset.page) enableCropping(sheet, (box) => exclusively(() => rescore(target, box)));
  await $("img", sheet)?.decode();
}

async function rescore(target, box) {
  const card = $(".rescored", target);
  delete target.dataset.crop;
  card.hidden = false;
  try {
    const { html, crop } = await post(pathOf(target.dataset.id, "/crop"), box);
    target.dataset.crop = crop;
    card.replaceChildren(element(html));
  } catch (error) {
    card.textContent = `Your crop was not scored. ${error.message}`;
  }
  card.scrollIntoView({ block: "nearest" });
}

function applyViews() {
  for (const [name, on] of Object.entries(views)) {
    $("main").classList.toggle(`show-${name}`, on);
    $(`[data-view=${name}]`, item).setAttribute("aria-pressed", name === "page" ? wantsPage(item) : on);
  }
  $(".original", item).hidden = !wantsPage(item);
  return wantsPage(item) ? showPage(item).catch(complain) : Promise.resolve();
}

async function toggle(name) {
  views[name] = !views[name];
  localStorage.setItem("views", JSON.stringify(views));
  await applyViews();
  if (name === "page") $(".original", item).scrollIntoView({ block: "nearest" });
}

const turn = (step) => wantsPage(item) && showPage(item, Number(item.dataset.shownPage) + step).catch(complain);
const commands = {
  skip: () => exclusively(advance),
  undo: () => exclusively(undo),
  earlier: () => turn(-1),
  later: () => turn(1),
};
const buttonsByKey = {
  p: "[data-action=pay]", r: "[data-action=return]", e: "[data-action=escalate]",
  s: "[data-view=saliency]", o: "[data-view=overlay]", w: "[data-view=page]",
  u: "[data-do=undo]", arrowright: "[data-do=skip]", "[": "[data-do=earlier]", "]": "[data-do=later]",
  ...Object.fromEntries([1, 2, 3, 4].map((number) => [number, `.codes label:nth-child(${number}) input`])),
};

document.addEventListener("click", ({ target }) => {
  const { action, view, do: command } = target.closest("button")?.dataset ?? {};
  activeAt = performance.now();
  if (action) exclusively(() => decide(action));
  if (view) toggle(view);
  if (command) commands[command]();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches(".page-number")) showPage(item, target.valueAsNumber).catch(complain);
});

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  activeAt = performance.now();
  if (event.target.matches("textarea, .page-number")) {
    if (event.isComposing || !(key === "escape" || (key === "enter" && !event.shiftKey))) return;
    event.preventDefault();
    return event.target.blur();
  }
  if (event.repeat || event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"))) return;
  const target = key === "n" ? $("[name=note]") : Object.hasOwn(buttonsByKey, key) && $(buttonsByKey[key]);
  if (!target) return;
  event.preventDefault();
  key === "n" ? target.focus() : target.click();
});

// An open item stays held while its clerk is at work, and falls back into the queue when they walk away.
setInterval(async () => {
  if (!item || document.hidden || performance.now() - activeAt > IDLE_MS) return;
  const { held_by } = await post(pathOf(item.dataset.id, "/hold")).catch((error) => complain(error) ?? {});
  if (held_by) say(`${held_by} has this item open now.`);
}, RENEW_MS);

show($(".item"));
