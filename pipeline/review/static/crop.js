// Draw, move and resize a box on a page. Boxes are in fractions of the page, as in the tables.

const GRIP_PIXELS = 10;
const SMALLEST_PIXELS = 8;
const SIDES = ["x", "y", "width", "height"];

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function edgesOf(rect) {
  const [x, y, width, height] = SIDES.map((name) => Number(rect.getAttribute(name)));
  return { left: x, top: y, right: x + width, bottom: y + height };
}

function boxOf({ left, top, right, bottom }) {
  const [width, height] = [Math.abs(right - left), Math.abs(bottom - top)];
  return { x: Math.min(left, right), y: Math.min(top, bottom), width, height };
}

// What the pointer would take hold of: some edges of a box, all four to move it, or nothing.
function gripAt(svg, point) {
  const { width, height } = svg.getBoundingClientRect();
  const [dx, dy] = [GRIP_PIXELS / width, GRIP_PIXELS / height];
  for (const rect of [...svg.children].reverse()) {
    const box = edgesOf(rect);
    if (point.x < box.left - dx || point.x > box.right + dx || point.y < box.top - dy || point.y > box.bottom + dy) continue;
    const across = point.x < box.left + dx ? "left" : point.x > box.right - dx ? "right" : null;
    const down = point.y < box.top + dy ? "top" : point.y > box.bottom - dy ? "bottom" : null;
    return { box, edges: across || down ? [across, down].filter(Boolean) : Object.keys(box) };
  }
  return null;
}

function cursorFor(grip) {
  if (!grip || grip.edges.length === 4) return grip ? "move" : "";
  const compass = { top: "n", bottom: "s", left: "w", right: "e" };
  return `${grip.edges.map((edge) => compass[edge]).reverse().join("")}-resize`;
}

function dragged({ box, edges }, from, to) {
  let [dx, dy] = [to.x - from.x, to.y - from.y];
  if (edges.length === 4) [dx, dy] = [clamp(dx, -box.left, 1 - box.right), clamp(dy, -box.top, 1 - box.bottom)];
  const shift = { left: dx, right: dx, top: dy, bottom: dy };
  return boxOf({ ...box, ...Object.fromEntries(edges.map((edge) => [edge, clamp(box[edge] + shift[edge], 0, 1)])) });
}

function draw(svg, box) {
  const rect = svg.querySelector(".drawn") ?? svg.appendChild(document.createElementNS(svg.namespaceURI, "rect"));
  rect.classList.add("drawn");
  SIDES.forEach((name) => rect.setAttribute(name, box[name]));
}

export function enableCropping(sheet, onCrop) {
  const svg = sheet.querySelector("svg");
  let drag = null;

  function pointOf(event) {
    const { left, top, width, height } = svg.getBoundingClientRect();
    return { x: clamp((event.clientX - left) / width, 0, 1), y: clamp((event.clientY - top) / height, 0, 1) };
  }

  svg.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const from = pointOf(event);
    const fresh = { box: { left: from.x, right: from.x, top: from.y, bottom: from.y }, edges: ["right", "bottom"] };
    drag = { from, grip: gripAt(svg, from) ?? fresh, box: null };
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => {
    if (!drag) return void (svg.style.cursor = cursorFor(gripAt(svg, pointOf(event))));
    const box = dragged(drag.grip, drag.from, pointOf(event));
    const { width, height } = svg.getBoundingClientRect();
    if (Math.min(box.width * width, box.height * height) >= SMALLEST_PIXELS) draw(svg, (drag.box = box));
  });
  svg.addEventListener("lostpointercapture", () => {
    if (drag?.box) onCrop({ page: Number(sheet.dataset.page), ...drag.box });
    drag = null;
  });
}
