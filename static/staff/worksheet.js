// Working a queue by keyboard. Without this script the same forms work on the ticked rows.

const sheet = document.querySelector(".worksheet");
const form = document.getElementById("decision");
const correction = document.getElementById("correction");
const rows = () => [...sheet.querySelectorAll("tbody tr")];
const box = (row) => row.querySelector("[name=rows]");
const ticked = () => rows().filter((row) => box(row).checked);

let current = null;
let armed = null; // the button that Enter stands for
let pending = Promise.resolve();
let refusals = 0;

// Keys pressed while a decision is on its way wait for it, and are dropped if it is refused.
function inTurn(action) {
  const before = refusals;
  pending = pending.then(() => refusals === before && action()).catch(() => {
    refuse("The server did not confirm that. Load the page again to see what was saved.");
  });
}

function refuse(message) {
  refusals += 1;
  const outcome = document.getElementById("outcome");
  Object.assign(outcome, { hidden: false, className: "notice error", textContent: message });
}

function show(row, focus = true) {
  if (!row) return;
  current?.classList.remove("selected");
  current = row;
  row.classList.add("selected");
  document.getElementById("evidence").replaceChildren(row.querySelector("template").content.cloneNode(true));
  for (const name of ["start", "end", "label"]) {
    if (form.elements[name]) form.elements[name].placeholder = row.dataset[name].replace(/^0$/, "");
  }
  if (focus) toRows();
}

function toRows() {
  if (form.contains(document.activeElement) && armed) return; // a reason is being typed
  current.focus({ preventScroll: true });
  current.scrollIntoView({ block: "nearest" });
}

function move(step) {
  show(rows()[rows().indexOf(current) + step]);
}

function showScope() {
  const count = ticked().length;
  Object.assign(document.getElementById("scope"), { hidden: !count, textContent: `for ${count} ticked` });
  document.getElementById("tick-all").checked = count === rows().length;
}

function arm(button) {
  armed?.classList.remove("armed");
  armed = button;
  armed?.classList.add("armed");
  if (correction) correction.open = button?.dataset.asks === "correction";
  if (button) (correction?.open ? correction.querySelector("input") : form.elements.reason).focus();
}

// Returns the rows that changed, or null if the server refused.
async function send(address, body) {
  const response = await fetch(address, { method: "POST", body, headers: { "X-Worksheet": "1" } });
  const answer = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!answer.getElementById("outcome")) {
    const loggedOut = response.redirected || response.status === 403;
    refuse(loggedOut ? "That was not saved: load the page again to log in." : "That was not saved: the server failed.");
    return null;
  }
  const changed = [...answer.querySelectorAll("tbody tr")];
  for (const part of answer.querySelectorAll("#outcome, #last, tbody tr")) {
    document.getElementById(part.id)?.replaceWith(part);
  }
  if (form) {
    show(document.getElementById(current.id));
    showScope();
  }
  if (!response.ok) refusals += 1;
  return response.ok ? rows().filter((row) => changed.includes(row)) : null;
}

function decide(button) {
  const body = new FormData(form, button);
  const typed = [...form.querySelectorAll("input:not([type=hidden])")].map((input) => [input, input.value]);
  for (const [input] of typed) input.value = "";
  arm(null);
  toRows();
  inTurn(async () => {
    const chosen = ticked().length ? ticked() : [current];
    body.delete("rows");
    for (const row of chosen) body.append("rows", box(row).value);
    const changed = await send(form.action, body);
    if (changed) return show(rows()[rows().indexOf(changed.at(-1)) + 1]);
    for (const [input, value] of typed) input.value = value;
    if (button.dataset.asks) arm(button);
  });
}

async function undo() {
  const last = document.getElementById("last");
  if (last.hidden) return;
  if (!form) return last.submit(); // the list is empty, and has to be loaded again
  const body = new FormData(last);
  body.append("kind", sheet.dataset.kind);
  for (const row of rows()) body.append("shown", box(row).value);
  show((await send(last.action, body))?.[0]);
}

document.addEventListener("submit", (event) => {
  if (event.target === form) {
    event.preventDefault();
    const button = event.submitter;
    if (button.dataset.asks === "correction" && !correction.open) arm(button);
    else decide(button);
  } else if (event.target.id === "last") {
    event.preventDefault();
    inTurn(undo);
  }
});

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  x: () => box(current).click(),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector(":popover-open") && event.key !== "?") return;
  if (event.key === "Escape" && form) {
    arm(null);
    return toRows();
  }
  if (event.target.closest("input:not([type=checkbox]), select, textarea")) {
    if (event.key === "Enter" && armed && form.contains(event.target)) form.requestSubmit(armed);
    return;
  }
  const arrows = event.target.closest(".worksheet tbody") ? { ArrowDown: "j", ArrowUp: "k" } : {};
  const key = arrows[event.key] ?? event.key;
  const keyed = () => document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (form && Object.hasOwn(KEYS, key)) inTurn(KEYS[key]);
  else if (event.repeat) return; // a key held down decides once
  else if (key === "f") document.querySelector(".filters input:not([type=hidden])")?.focus();
  else if (key === "u") inTurn(undo);
  else if (keyed()?.dataset.asks) arm(keyed());
  else if (keyed()?.matches("#decision button")) decide(keyed());
  else if (keyed()) inTurn(() => keyed()?.click());
  else return;
  event.preventDefault();
});

sheet.addEventListener("click", (event) => {
  const row = event.target.closest("tbody tr");
  if (row && !event.target.closest("a")) show(row, !event.target.closest("input"));
});

sheet.addEventListener("change", (event) => {
  if (event.target.id === "tick-all") for (const row of rows()) box(row).checked = event.target.checked;
  showScope();
});

const first = sheet.querySelector("[data-first]");
show(first ?? rows()[0], Boolean(first));
