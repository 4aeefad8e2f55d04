// The page of a trace. Whatever comes from the program reaches the document as text, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const trace = JSON.parse(byId("trace").textContent);
const ms = (ns) => (ns / 1e6).toFixed(ns < 1e6 ? 3 : 1) + " ms";
const SHOWN_ROWS = 300;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  for (const child of children.flat()) element.append(child);
  return element;
}

function link(text, action) {
  const button = make("button", "link", text);
  button.onclick = action;
  return button;
}

const list = (tag, lines) => make(tag, "code", lines.map((line) => make("li", "", line)));

// A heading that starts with # is that of a column of numbers.
function table(headings, rows) {
  const style = (column) => (headings[column][0] === "#" ? "number" : "");
  return make("table", "",
    make("tr", "", headings.map((text, column) => make("th", style(column), text.replace("#", "")))),
    rows.map((row) => make("tr", "", row.map((cell, column) => make("td", style(column), cell)))));
}

const events = trace.events.map(([kind, lane, cls, start, duration, own, detail]) =>
  ({ kind: trace.kinds[kind], lane, cls: trace.classes[cls], start, duration, own, detail }));
events.sort((a, b) => a.start - b.start || b.duration - a.duration);
for (const event of events) if (event.cls) (event.cls.events ??= []).push(event);

const subject = (event) => [event.cls?.name, event.detail].filter(Boolean).join(".");
const classLink = (cls) => link(cls.name, () => showClass(cls));

// ---- Timeline ----

const COLOURS = {
  search: "#9aa5b1", load: "#4c8fd6", prepare: "#56b4b0", verify: "#8e7cc3", resolve: "#b8c25a",
  initialize: "#e8913a", unload: "#7a5c45", collect: "#d9534f", compile: "#5cb85c",
};
const ROW = 14, HEADING = 20;
const canvas = byId("canvas");
const lanes = trace.lanes.map((name) => ({ name, rows: [], ends: [] }));
let view = { start: 0, length: trace.duration };

for (const event of events) {
  const lane = lanes[event.lane];
  while (lane.ends.length && lane.ends.at(-1) <= event.start) lane.ends.pop();
  (lane.rows[lane.ends.length] ??= []).push(event);
  lane.ends.push(event.start + event.duration);
}

// Browsers limit a canvas's height, so a program with very many threads shows its first ones.
const shownLanes = [];
let canvasHeight = HEADING;
for (const lane of lanes.filter((lane) => lane.rows.length)) {
  lane.top = canvasHeight + HEADING;
  if (lane.top > 8000) break;
  canvasHeight = lane.top + lane.rows.length * ROW;
  shownLanes.push(lane);
}

function drawRow(pen, row, y, scale, width) {
  let painted = -1;
  for (const event of row) {
    const left = Math.max((event.start - view.start) * scale, 0);
    const right = Math.min((event.start + event.duration - view.start) * scale, width);
    if (left > width) break;
    if (right < painted || right < 0) continue;
    painted = Math.max(right, left + 1);
    pen.fillStyle = COLOURS[event.kind];
    pen.fillRect(left, y, painted - left, ROW - 1);
    if (right - left > 40) {
      pen.fillStyle = "#000";
      pen.fillText(subject(event).slice(-Math.floor((right - left) / 6.5)), left + 2, y + ROW - 4);
    }
  }
}

function drawTimeline() {
  const width = canvas.clientWidth, scale = width / view.length, ink = getComputedStyle(canvas).color;
  canvas.width = width * devicePixelRatio;
  canvas.height = canvasHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px sans-serif";
  pen.fillStyle = ink;
  for (let x = 0; x < width; x += 160) pen.fillText("| " + ms(view.start + x / scale), x, 12);
  for (const lane of shownLanes) {
    pen.fillStyle = ink;
    pen.fillText(lane.name, 0, lane.top - 5);
    lane.rows.forEach((row, depth) => drawRow(pen, row, lane.top + depth * ROW, scale, width));
  }
}

function eventAt({ offsetX, offsetY }) {
  const pixel = view.length / canvas.clientWidth, time = view.start + offsetX * pixel;
  const lane = shownLanes.findLast((lane) => lane.top <= offsetY);
  const event = lane?.rows[Math.floor((offsetY - lane.top) / ROW)]?.findLast((e) => e.start <= time + pixel);
  return event && time - pixel <= event.start + event.duration ? event : undefined;
}

function moveView(start, length) {
  length = Math.min(Math.max(length, 1000), trace.duration);
  view = { start: Math.min(Math.max(start, 0), trace.duration - length), length };
  drawTimeline();
}

function setUpTimeline() {
  byId("legend").append(...trace.kinds.map((kind) => {
    const swatch = make("span", "swatch");
    swatch.style.background = COLOURS[kind];
    const own = events.reduce((sum, event) => sum + (event.kind === kind ? event.own : 0), 0);
    return make("span", "", swatch, `${kind} ${ms(own)}`);
  }));
  let dragged = false;
  canvas.onwheel = (wheel) => {
    wheel.preventDefault();
    const share = wheel.offsetX / canvas.clientWidth, length = view.length * 1.002 ** wheel.deltaY;
    moveView(view.start + share * (view.length - length), length);
  };
  canvas.onpointerdown = () => { dragged = false; };
  canvas.onpointermove = (pointer) => {
    if (pointer.buttons && pointer.movementX) {
      dragged = true;
      moveView(view.start - pointer.movementX * view.length / canvas.clientWidth, view.length);
    }
    const event = eventAt(pointer);
    byId("hover").textContent = !event ? "" :
      `${event.kind} ${subject(event)}\nat ${ms(event.start)}, for ${ms(event.duration)}, of which its own ${ms(event.own)}`;
  };
  canvas.onclick = (pointer) => { if (!dragged && eventAt(pointer)?.cls) showClass(eventAt(pointer).cls); };
  canvas.onkeydown = (key) => {
    const { start, length } = view;
    const wanted = {
      "+": [start + length / 4, length / 2], "-": [start - length / 2, length * 2], Home: [0, trace.duration],
      ArrowLeft: [start - length / 5, length], ArrowRight: [start + length / 5, length],
    }[key.key];
    if (!wanted) return;
    key.preventDefault();
    moveView(...wanted);
  };
  canvas.ondblclick = () => moveView(0, trace.duration);
  addEventListener("resize", () => byId("Timeline").hidden || drawTimeline());
}

// ---- Classes and loaders ----

function setUpInitializers() {
  const slowest = events.filter((event) => event.kind === "initialize").sort((a, b) => b.own - a.own);
  byId("Initializers").append(
    make("p", "faint", "Slowest first. An initializer's own time leaves out the classes that it loads and initializes."),
    table(["#Own", "#In all", "Class", "Why"], slowest.slice(0, SHOWN_ROWS).map((event) =>
      [ms(event.own), ms(event.duration), classLink(event.cls), event.cls.why[0]])));
}

function loadersAsked(name) {
  const asked = new Set();
  for (let i = 0; i < trace.questions.length; i += 2) {
    if (trace.questions[i] === name) asked.add(trace.loaders[trace.questions[i + 1]].name);
  }
  return [...asked];
}

function showClass(cls) {
  const asked = loadersAsked(cls.name);
  byId("details").replaceChildren(
    make("h2", "", cls.name),
    make("div", "", `Defined by ${trace.loaders[cls.loader].name}${cls.source ? ", from " + cls.source : ""}.`),
    make("h2", "", "Why it was initialized"),
    cls.why.length ? list("ol", cls.why) : "No initialization took place during the run.",
    make("h2", "", "Loaders asked for this name, in order"),
    asked.length ? list("ol", asked) : "None.",
    make("h2", "", "Its life"),
    make("div", "", `${cls.resolutions} constant-pool entries resolved, in ${ms(cls.resolving)}.`),
    table(["#At", "#For", "Event", "Thread"], (cls.events ?? []).slice(0, SHOWN_ROWS).map((event) =>
      [ms(event.start), ms(event.duration), `${event.kind} ${event.detail ?? ""}`, trace.lanes[event.lane]])));
  showTab("Classes");
}

function listClasses() {
  const wanted = byId("search").value.toLowerCase();
  const found = trace.classes.filter((cls) => cls.name.toLowerCase().includes(wanted));
  byId("matches").replaceChildren(
    table(["Class", "Loader"], found.slice(0, SHOWN_ROWS).map((cls) => [classLink(cls), trace.loaders[cls.loader].name])),
    make("p", "faint", found.length > SHOWN_ROWS ? `And ${found.length - SHOWN_ROWS} more.` : ""));
}

// A parent comes before its children.
function setUpLoaders() {
  const counts = trace.loaders.map(() => 0), roots = make("ul", "");
  for (const cls of trace.classes) counts[cls.loader]++;
  trace.loaders.forEach((loader, number) => {
    const fate = { permanent: "never unloaded", unloaded: "unloaded" }[loader.fate] ??
      (loader.path.length ? "alive at exit" : "unreachable at exit");
    const holder = make("details", "", make("summary", "", "What holds it"), list("ol", loader.path));
    loader.children = make("ul", "");
    (trace.loaders[loader.parent]?.children ?? roots).append(make("li", "",
      make("b", "", loader.name), `: ${counts[number]} classes, ${fate}`, loader.path.length ? holder : "", loader.children));
  });
  byId("Loaders").append(roots);
}

// ---- Stepper ----

const { methods, frames, sources } = trace.stepping ?? {};
const steps = trace.stepping?.steps.map(([frame, bci, locals, stack, notes]) => ({ frame, bci, locals, stack, notes }));
const methodOf = (step) => methods[frames[step.frame][0]];
const lineOf = (step) => methodOf(step).rows.find(([bci]) => bci === step.bci)[1];
let position = 0;

function fillPane(id, lines, current) {
  const pane = byId(id);
  pane.replaceChildren(make("div", "", lines.map((text, at) => make("div", at === current ? "current" : "", text))));
  pane.scrollTop = (pane.querySelector(".current")?.offsetTop ?? 0) - pane.clientHeight / 2;
}

function showStep(wanted) {
  position = Math.min(Math.max(wanted, 0), steps.length - 1);
  const step = steps[position], method = methodOf(step), line = lineOf(step), source = sources[method.file];
  byId("position").value = position;
  byId("count").textContent = `${position + 1} of ${steps.length}`;
  byId("method").textContent = method.name + (line < 0 ? "" : `, line ${line}`);
  fillPane("bytecode", method.rows.map(([bci, , text]) => `${String(bci).padStart(4)}  ${text}`),
    method.rows.findIndex(([bci]) => bci === step.bci));
  fillPane("source", source?.split(/\r\n?|\n/).map((text, at) => `${String(at + 1).padStart(4)}  ${text}`) ??
    [`${method.file ?? "The source"} was not found.`], source ? line - 1 : -1);
  byId("notes").replaceChildren(list("ul", step.notes.map((note) => "This instruction " + note)));
  byId("stack").replaceChildren(step.stack.length ? list("ul", step.stack) : "Empty.");
  const locals = list("ol", step.locals);
  locals.start = 0;
  byId("locals").replaceChildren(locals);

  const callers = [];
  for (let at = position; at >= 0 && callers.length < SHOWN_ROWS; at = frames[steps[at].frame][1]) {
    callers.push(link(`${methodOf(steps[at]).name} @${steps[at].bci}`, () => showStep(at)));
  }
  byId("frames").replaceChildren(list("ul", callers));
}

// Frames are numbered as they are entered, so the callees of one have higher numbers than it.
function stepToFrame(direction, highest) {
  let at = position + direction;
  while (steps[at]?.frame > highest) at += direction;
  showStep(at);
}

function setUpStepper() {
  byId("stepper-note").textContent = !steps.length ? `${trace.stepping.method} was never called.` :
    trace.stepping.stopped ? `Recording stopped at its limit, after ${steps.length} steps. The program ran on.` : "";
  byId("stepper").hidden = !steps.length;
  const actions = {
    back: () => showStep(position - 1),
    forward: () => showStep(position + 1),
    "back-over": () => stepToFrame(-1, steps[position].frame),
    over: () => stepToFrame(1, steps[position].frame),
    out: () => stepToFrame(1, steps[position].frame - 1),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("position").max = steps.length - 1;
  byId("position").oninput = () => showStep(Number(byId("position").value));
  addEventListener("keydown", (key) => {
    const id = { ArrowLeft: "back", ArrowRight: "forward", ArrowUp: "back-over", ArrowDown: "over" }[key.key];
    if (!id || byId("Stepper").hidden || !steps.length) return;
    key.preventDefault();
    actions[id]();
  });
}

// ---- The page ----

const TABS = ["Timeline", "Initializers", "Classes", "Loaders", ...(steps ? ["Stepper"] : [])];

function showTab(name) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== name;
  for (const tab of byId("tabs").children) tab.setAttribute("aria-selected", tab.textContent === name);
  if (name === "Timeline") drawTimeline();
  if (name === "Stepper" && steps.length) showStep(position);
}

for (const name of TABS) {
  const tab = make("button", "", name);
  tab.setAttribute("role", "tab");
  tab.onclick = () => { history.replaceState(null, "", "#" + name); showTab(name); };
  byId("tabs").append(tab);
}
byId("title").textContent = document.title = `Ibrik trace: ${trace.command ?? ""}`;
byId("summary").textContent = `${ms(trace.duration)}, ${trace.classes.length} classes, ${trace.loaders.length} loaders.` +
  (trace.dropped ? ` Recording stopped at its limit: ${trace.dropped} later events are missing.` : "");
byId("search").oninput = listClasses;
setUpTimeline();
setUpInitializers();
setUpLoaders();
listClasses();
if (steps) setUpStepper();
addEventListener("load", () => scrollTo(0, 0));
showTab(TABS.find((name) => "#" + name === location.hash) ?? (steps ? "Stepper" : "Timeline"));
