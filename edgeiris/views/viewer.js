"use strict";
const byId = (id) => document.getElementById(id);
const { frames, views, chunk, lines, advice, radii, far, needed } = JSON.parse(byId("data").textContent);
const chunks = document.querySelectorAll(".pictures");
const EYE_COLOURS = { left: "#0969da", right: "#8250df", unknown: "#0969da" };
const PLOT = { left: 46, right: 8, scores: [14, 104], chances: [128, 172], gate: 180 };
let current = 0, parsed = {}, backdrop, player;

// Pictures stay as text until they are wanted, so that a long recording opens quickly.
function pictureOf(index) {
  const number = Math.floor(index / chunk);
  if (parsed.number !== number) parsed = { number, pictures: JSON.parse(chunks[number].textContent) };
  return parsed.pictures[index % chunk];
}

const bytesOf = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const decode = (text) => text && createImageBitmap(new Blob([bytesOf(text)]));

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Draws the picture so that a square of this side around x, y fills the canvas, and returns a pen in frame pixels.
function place(id, picture, image, x, y, side) {
  const pen = byId(id).getContext("2d"), { width } = pen.canvas, scale = width / side;
  pen.reset();
  pen.fillRect(0, 0, width, width);
  pen.setTransform(scale, 0, 0, scale, width / 2 - scale * x, width / 2 - scale * y);
  pen.lineWidth = 1.3 / scale;
  if (image) pen.drawImage(image, -0.5, -0.5, ...picture.size);
  return pen;
}

function drawFrame(picture, image, mask) {
  const [width, height] = picture?.size ?? [440, 440];
  const pen = place("frame", picture, image, width / 2, height / 2, Math.max(width, height));
  if (!picture) {
    pen.fillStyle = "white";
    pen.fillText("In a recording this long, not every frame has a picture.", 90, 220);
  }
  if (!picture?.iris || !byId("marks").checked) return;
  for (const [part, colour] of [["iris", "#00c8ff"], ["pupil", "#ffdc00"]]) {
    pen.strokeStyle = colour;
    pen.beginPath();
    pen.ellipse(...picture[part], 0, 2 * Math.PI);
    pen.stroke();
  }
  const tint = new OffscreenCanvas(mask.width, mask.height).getContext("2d");
  tint.drawImage(mask, 0, 0);
  Object.assign(tint, { globalCompositeOperation: "multiply", fillStyle: "#040" }).fillRect(0, 0, mask.width, mask.height);
  pen.transform(...picture.maskView);
  pen.globalCompositeOperation = "screen";
  pen.drawImage(tint.canvas, -0.5, -0.5);
}

function onEllipse([x, y, major, minor, angle], around) {
  const along = major * Math.cos(around - angle), across = minor * Math.sin(around - angle);
  return [x + along * Math.cos(angle) - across * Math.sin(angle), y + along * Math.sin(angle) + across * Math.cos(angle)];
}

function drawIris(id, picture, image) {
  const [x, y, radius] = picture.iris ?? [picture.size[0] / 2, picture.size[1] / 2, picture.size[0] / 4];
  const pen = place(id, picture, image, x, y, 2.3 * radius);
  const cells = new Int8Array(bytesOf(picture.agreement ?? "").buffer), half = (radii[1] - radii[0]) / 2;
  cells.forEach((value, cell) => {
    const spoke = Math.floor(cell / radii.length), ring = radii[cell % radii.length];
    pen.fillStyle = `rgb(${value > 0 ? "0 150 255" : "255 120 0"} / ${Math.min(Math.abs(value) / 110, 0.75)})`;
    pen.beginPath();
    for (const [turn, out] of [[-0.5, -half], [0.5, -half], [0.5, half], [-0.5, half]]) {
      const around = (2 * Math.PI * (spoke + turn) * radii.length) / cells.length;
      const inner = onEllipse(picture.pupil, around), outer = onEllipse(picture.iris, around);
      pen.lineTo(...inner.map((start, axis) => start + (ring + out) * (outer[axis] - start)));
    }
    pen.fill();
  });
}

function describe(frame) {
  byId("name").textContent = `${current + 1} of ${frames.length}: ${frame.name}, ${frame.eye} eye, ${frame.ms}\u00a0ms`;
  const refusal = frame.reasons.map((reason) => `${reason}. ${advice[reason]}`).join(" ");
  Object.assign(byId("quality"), { textContent: refusal ? `Refused: ${refusal}` : "Usable", className: refusal && "low" });
  byId("scores").replaceChildren();
  lines.forEach(([name, line], index) => {
    const value = frame.scores?.[index], row = add(byId("scores"), "tr", { className: value < line ? "low" : "" });
    add(row, "th", { textContent: name });
    add(add(row, "th"), "meter", { value: value ?? 0, low: line, optimum: 1 });
    add(row, "td", { textContent: value === undefined ? "" : value.toFixed(2) + (value < line ? `, below ${line}` : "") });
  });
  const use = frame.chance === undefined ? "not compared by the attempt" : `impostor's chance ${chanceText(frame.chance)}`;
  const idle = frame.enrols ? "Seen during enrolment" : "Nothing to compare";
  byId("match").textContent = frame.score === undefined ? idle : `Score ${frame.score.toFixed(1)}; ${use}`;
}

const chanceText = (chance) => (chance >= 1 ? "1" : chance.toExponential(0));

async function show(index) {
  if (!(index >= 0 && index < frames.length)) return;
  byId("scrub").value = current = index;
  const frame = frames[index], picture = pictureOf(index), view = picture && views[frame.view];
  describe(frame);
  drawCursor();
  const [image, mask, enrolled] = await Promise.all([picture?.jpeg, picture?.mask, view?.jpeg].map(decode));
  if (index !== current) return;
  drawFrame(picture, image, mask);
  byId("pair").style.visibility = byId("key").style.visibility = view ? "" : "hidden";
  if (view) {
    drawIris("probe", picture, image);
    drawIris("enrolled", view, enrolled);
  }
  document.body.dataset.shown = index;
}

const plotWidth = () => byId("timeline").clientWidth - PLOT.left - PLOT.right;
const xOf = (index) => PLOT.left + (plotWidth() * (index + 0.5)) / frames.length;

function drawTimeline() {
  const canvas = byId("timeline"), ratio = devicePixelRatio;
  Object.assign(canvas, { width: canvas.clientWidth * ratio, height: canvas.clientHeight * ratio });
  const pen = (backdrop = new OffscreenCanvas(canvas.width, canvas.height)).getContext("2d");
  const box = (colour, ...place) => Object.assign(pen, { fillStyle: colour }).fillRect(...place);
  const text = (colour, words, x, y) => Object.assign(pen, { fillStyle: colour }).fillText(words, x, y);
  const top = frames.reduce((most, frame) => Math.max(most, 1.05 * (frame.score ?? 0)), 1.3 * needed);
  const height = ([upper, lower], share) => lower - Math.min(share, 0.96) * (lower - upper);
  const evidence = (chance) => height(PLOT.chances, Math.log(Math.min(chance, 1)) / Math.log(far) / 1.5);
  const step = plotWidth() / frames.length, dot = Math.min(Math.max(step, 1.5), 5);
  pen.scale(ratio, ratio);
  pen.font = "11px system-ui";
  for (const [upper, lower] of [PLOT.scores, PLOT.chances]) box("#f6f8fa", PLOT.left, upper, plotWidth(), lower - upper);
  box("#dde3ea", PLOT.left, PLOT.scores[0], step * frames.filter((frame) => frame.enrols).length, 90);
  box("#1a7f37", PLOT.left, height(PLOT.scores, needed / top), plotWidth(), 1);
  box("#1a7f37", PLOT.left, evidence(far), plotWidth(), 1);
  text("#1a7f37", needed.toFixed(1), 14, height(PLOT.scores, needed / top) + 4);
  text("#1a7f37", chanceText(far), 14, evidence(far) + 4);
  text("#59636e", "Score of each frame (left eye blue, right purple); enrolment in grey", PLOT.left, 10);
  text("#59636e", "Evidence so far; past the green line the iris is matched", PLOT.left, 123);
  text("#59636e", "refused", 0, PLOT.gate + 8);
  let chance;
  frames.forEach((frame, index) => {
    const x = xOf(index);
    if (frame.reasons.length) box("#cf222e", x - step / 2, PLOT.gate, Math.max(step, 0.5), 8);
    if (frame.score !== undefined) box(EYE_COLOURS[frame.eye], x - dot / 2, height(PLOT.scores, frame.score / top) - dot / 2, dot, dot);
    chance = frame.chance ?? chance;
    if (chance !== undefined) box(frame.live ? "#1a7f37" : "#1c2128", x - step / 2, evidence(chance) - 1, Math.max(step, 1), 2);
    if (frame.decides) chance = undefined;
  });
  if (decision >= 0) {
    const colour = getComputedStyle(byId("outcome")).color;
    box(colour, xOf(decision) - 1, PLOT.scores[0], 2, PLOT.chances[1] - PLOT.scores[0]);
    text(colour, byId("outcome").textContent, Math.min(xOf(decision) + 4, plotWidth()), PLOT.chances[1] - 4);
  }
  drawCursor();
}

function drawCursor() {
  const pen = byId("timeline").getContext("2d");
  pen.reset();
  pen.drawImage(backdrop, 0, 0);
  pen.fillRect(xOf(current) * devicePixelRatio, 0, devicePixelRatio, pen.canvas.height);
}

const worth = (frame) => frame.score ?? (frame.reasons.length ? -2 : -1);

function drawGrid() {
  const best = new Map(), key = ({ gaze, level }) => `${gaze ?? ""}/${level ?? ""}`;
  frames.forEach((frame, index) => {
    if (!best.has(key(frame)) || worth(frame) > worth(frames[best.get(key(frame))])) best.set(key(frame), index);
  });
  best.delete("/");
  const values = (label) => [...new Set([...best.values()].map((index) => frames[index][label]))].sort((a, b) => a - b);
  const points = values("gaze"), levels = values("level");
  byId("map").hidden = !best.size || points.length * levels.length > 1000;
  if (byId("map").hidden) return;
  const head = add(byId("grid"), "tr");
  for (const level of ["", ...levels]) add(head, "td", { textContent: level, align: "center" });
  for (const gaze of points) {
    const row = add(byId("grid"), "tr");
    add(row, "th", { textContent: gaze });
    for (const level of levels) {
      const index = best.get(key({ gaze, level })), frame = frames[index], cell = add(row, "td");
      if (!frame) continue;
      const textContent = frame.score?.toFixed(0) ?? (frame.reasons.length ? "×" : frame.enrols ? "E" : "");
      const shade = frame.score >= needed ? "#aceebb" : frame.score >= needed / 2 ? "#fae17d" : "#ffcecb";
      add(cell, "button", { textContent, onclick: () => show(index) }).style.background = worth(frame) === -1 ? "#dde3ea" : shade;
    }
  }
}

// The next frame of the chosen eye that passes the test, going round at the ends.
function next(direction, test = () => true) {
  for (let steps = 1; steps <= frames.length; steps++) {
    const index = (current + direction * steps + frames.length) % frames.length, eye = byId("eye").value;
    if ((!eye || frames[index].eye === eye) && test(frames[index])) return index;
  }
}

const decides = frames.findIndex((frame) => frame.decides);
const decision = decides >= 0 ? decides : frames.findLastIndex((frame) => !frame.enrols);
const bestFrame = frames.reduce((best, frame, index) => (worth(frame) > worth(frames[best]) ? index : best), Math.max(decision, 0));
for (const eye of new Set(frames.map((frame) => frame.eye))) add(byId("eye"), "option", { textContent: eye });
Object.assign(byId("scrub"), { max: frames.length - 1, oninput: (event) => show(+event.target.value) });
byId("timeline").onpointerdown = byId("timeline").onpointermove = (event) => {
  if (event.buttons) show(Math.floor(((event.offsetX - PLOT.left) / plotWidth()) * frames.length));
};
byId("best").onclick = () => show(bestFrame);
byId("decision").onclick = () => show(decision);
byId("refused").onclick = () => show(next(1, (frame) => frame.reasons.length));
byId("marks").onchange = () => show(current);
byId("play").onclick = () => {
  byId("eye").value ||= frames[current].eye; // Two eyes in turn would flicker.
  player = player ? clearInterval(player) : setInterval(() => show(next(1)), 50);
  byId("play").textContent = player ? "Pause" : "Play";
};
onkeydown = (event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!direction) return;
  event.preventDefault();
  show(next(direction));
};
onresize = drawTimeline;
drawTimeline();
drawGrid();
show(bestFrame);
