"use strict";

function decode({ shape, values }, Numbers = Float32Array) {
  const bytes = Uint8Array.from(atob(values), (character) => character.charCodeAt(0));
  return { shape, values: new Numbers(bytes.buffer) };
}

const place = ({ shape: [, height, width] }, map, row, column) => (map * height + row) * width + column;
const largest = ({ values }) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
const number = (value) => (Math.abs(value) < 5e-5 ? 0 : value).toFixed(4).replace("-", "−");

// All maps of a layer side by side on one canvas, a pixel per cell and one between maps.
class Mosaic {
  constructor(figure, array, label, { columns, gray = false } = {}) {
    [this.maps, this.height, this.width] = array.shape;
    this.gap = this.height * this.width > 1 ? 1 : 0;
    const square = Math.ceil(Math.sqrt((this.maps * this.height * 1.3) / this.width));
    this.columns = Math.min(this.maps, columns ?? square);
    this.frame = figure.appendChild(document.createElement("div"));
    this.frame.className = "frame";
    this.canvas = this.frame.appendChild(document.createElement("canvas"));
    this.canvas.width = this.columns * (this.width + this.gap) - this.gap;
    this.canvas.height = Math.ceil(this.maps / this.columns) * (this.height + this.gap) - this.gap;
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", label);
    this.frame.style.maxWidth = `${this.canvas.width * Math.min(30, 900 / this.canvas.height)}px`;
    this.paint(array, gray);
  }

  corner(map) {
    return [(map % this.columns) * (this.width + this.gap), Math.floor(map / this.columns) * (this.height + this.gap)];
  }

  paint(array, gray) {
    const pen = this.canvas.getContext("2d");
    const image = pen.createImageData(this.canvas.width, this.canvas.height);
    const scale = largest(array) || 1;
    array.values.forEach((value, index) => {
      const [left, top] = this.corner(Math.floor(index / (this.height * this.width)));
      const pixel = (top + (Math.floor(index / this.width) % this.height)) * image.width + left + (index % this.width);
      const strength = Math.abs(value / scale) ** 0.7;
      const colour = (value > 0 ? [213, 94, 0] : [0, 114, 178]).map((ink) => 255 + (ink - 255) * strength);
      image.data.set([...(gray ? Array(3).fill(127.5 * (1 + value / scale)) : colour), 255], 4 * pixel);
    });
    pen.putImageData(image, 0, 0);
  }

  cellAt(event) {
    const box = this.canvas.getBoundingClientRect();
    const x = Math.floor(((event.clientX - box.left) / box.width) * this.canvas.width);
    const y = Math.floor(((event.clientY - box.top) / box.height) * this.canvas.height);
    const [across, down] = [this.width + this.gap, this.height + this.gap];
    return [Math.floor(y / down) * this.columns + Math.floor(x / across), y % down, x % across];
  }

  has([map, row, column]) {
    return map >= 0 && map < this.maps && row >= 0 && row < this.height && column >= 0 && column < this.width;
  }

  mark(maps, row, column, height, width) {
    const percent = (length, whole) => `${(100 * length) / whole}%`;
    const marks = maps.map((map) => {
      const [left, top] = this.corner(map);
      const mark = document.createElement("span");
      mark.className = "mark";
      mark.style.left = percent(left + column, this.canvas.width);
      mark.style.top = percent(top + row, this.canvas.height);
      mark.style.width = percent(width, this.canvas.width);
      mark.style.height = percent(height, this.canvas.height);
      return mark;
    });
    this.frame.querySelectorAll(".mark").forEach((mark) => mark.remove());
    this.frame.append(...marks);
  }
}

const range = (count) => [...Array(count).keys()];
const patch = (x, map, row, column, height, width) =>
  range(height * width).map((k) => x.values[place(x, map, row + Math.floor(k / width), column + (k % width))]);

// The lines that add up to one cell of y.
function arithmetic(layer, x, [map, row, column]) {
  const [stride, height, width] = layer.below;
  const inputs = (c) => patch(x, c, row * stride, column * stride, height, width);
  if (layer.weight && layer.bias) {
    const filter = Math.floor(row / layer.bandRows) * layer.maps + map;
    let total = layer.bias.values[filter];
    const lines = range(x.shape[0]).map((c) => {
      const weights = layer.weight.values.subarray((filter * x.shape[0] + c) * height * width);
      const part = inputs(c).reduce((sum, value, k) => sum + value * weights[k], 0);
      total += part;
      const products = inputs(c).map((value, k) => `${number(weights[k])}×${number(value)}`);
      return `+ (${number(part)} from map ${c} = ${products.join(" + ")})`;
    });
    return [`Sum ${number(total)} = bias ${number(layer.bias.values[filter])}`, ...lines];
  }
  if (layer.kind === "MaxPool") return [`max(${inputs(map).map(number).join(", ")})`];
  if (layer.kind === "ReLU") return [`max(${number(inputs(map)[0])}, 0)`];
  if (layer.kind === "AbsoluteDifference") return [`|${number(inputs(0)[0])} − (${number(inputs(1)[0])})|`];
  if (layer.kind === "Standardise") {
    const mean = x.values.reduce((sum, value) => sum + value) / x.values.length;
    const deviation = Math.sqrt(x.values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / x.values.length);
    return [`(${number(x.values[place(x, map, row, column)])} − ${number(mean)}) / ${number(deviation)}`];
  }
  return [`${layer.label} of ${number(inputs(Math.min(map, x.shape[0] - 1))[0])}`];
}

// A convolution's filters as a row each, with a patch per input map; any other weights as one matrix.
function showWeights(figure, { shape, values }, label) {
  if (shape.length === 2) return new Mosaic(figure, { shape: [1, ...shape], values }, label);
  const columns = shape[1] > 4 ? shape[1] : shape[1] * 5;
  return new Mosaic(figure, { shape: [shape[0] * shape[1], shape[2], shape[3]], values }, label, { columns });
}

function showForward(section, layer, faces, x, y) {
  const part = (name) => section.querySelector(`.${name}`);
  const output = new Mosaic(part("output"), y, `Output of ${layer.label}. The arrow keys choose a cell.`);
  const below = new Mosaic(part("below"), x, `Input of ${layer.label}`);
  const seen = part("faces") && new Mosaic(part("faces"), faces, "The faces", { gray: true });
  if (layer.weight) showWeights(part("weights"), layer.weight, `Weights of ${layer.label}`);
  const readsAllMaps = layer.weight || layer.kind === "AbsoluteDifference" || layer.kind === "Standardise";

  let chosen;
  function choose(cell) {
    if (!output.has(cell)) return;
    const [map, row, column] = (chosen = cell);
    const within = ([stride, height, width]) => [row * stride, column * stride, height, width];
    output.mark([map], row, column, 1, 1);
    below.mark(readsAllMaps ? range(below.maps) : [map], ...within(layer.below));
    seen?.mark(range(seen.maps), ...within(layer.field));
    part("cell").textContent = `y[${cell.join(", ")}] = ${number(y.values[place(y, ...cell)])}`;
    part("sum").textContent = arithmetic(layer, x, cell).join("\n");
  }

  output.canvas.tabIndex = 0;
  output.canvas.setAttribute("role", "application");
  for (const type of ["pointermove", "pointerdown"])
    output.canvas.addEventListener(type, (event) => choose(output.cellAt(event)));
  output.canvas.addEventListener("keydown", (event) => {
    const moves = {
      ArrowLeft: [0, 0, -1], ArrowRight: [0, 0, 1], ArrowUp: [0, -1, 0], ArrowDown: [0, 1, 0],
      PageUp: [-1, 0, 0], PageDown: [1, 0, 0],
    };
    if (!moves[event.key]) return;
    event.preventDefault();
    const [map, row, column] = chosen.map((value, axis) => value + moves[event.key][axis]);
    const [down, across] = [Math.floor(row / output.height), Math.floor(column / output.width)]; // over a map's edge
    choose([map + down * output.columns + across, row - down * output.height, column - across * output.width]);
  });
  choose([0, output.height >> 1, output.width >> 1]);
}

JSON.parse(document.getElementById("chains").textContent).forEach((chain, c) => {
  const [activations, derivatives] = [chain.activations, chain.derivatives].map((all) => all.map((each) => decode(each)));
  chain.layers.forEach((layer, l) => {
    for (const [kind, array] of Object.entries(layer.parameters)) layer[kind] = decode(array);
    showForward(document.getElementById(`forward-${c}-${l}`), layer, activations[0], activations[l], activations[l + 1]);

    const section = document.getElementById(`backward-${c}-${l}`);
    section.querySelector("figcaption").textContent = `dx, up to ±${largest(derivatives[l]).toPrecision(2)}`;
    new Mosaic(section.querySelector(".dx"), derivatives[l], `Gradient at the input of ${layer.label}`);
    if (layer.dweight) showWeights(section.querySelector(".dweight"), decode(layer.dweight, Int8Array), "Gradient of the weights");
  });
});
