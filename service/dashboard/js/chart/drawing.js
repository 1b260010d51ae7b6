// The chart's shapes. They are drawn in pixels, so text keeps its size at any width.

import { svg } from "../dom.js";
import { number } from "../format.js";
import { clamp, linearScale, ticks } from "./scale.js";
import { pointAt } from "./series.js";

const DIGIT_WIDTH = 7.5;
// With two or three seeds, an interval can be so wide that it would flatten every curve.
const MOST_HEADROOM = 2;

const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);

/** The size, ticks and scales of a chart of `series`. */
export function layOut(series, width) {
  const points = series.flatMap((each) => each.points);
  const highestMean = largest(points.map(({ mean }) => mean));
  const highest = largest(points.map(({ mean, high }) => high ?? mean));
  const yTicks = ticks(Math.min(highest, MOST_HEADROOM * highestMean) || 1, 6);

  const height = clamp(Math.round(0.62 * width), 260, 440);
  const left = 36 + DIGIT_WIDTH * largest(yTicks.map((tick) => number(tick).length));
  const lastEpisode = largest(points.map(({ episode }) => episode));
  const labelWidth = DIGIT_WIDTH * number(lastEpisode).length;
  const [right, top, bottom] = [width - labelWidth / 2 - 4, 10, height - 46];

  // A lone episode stands in the middle.
  const xMost = Math.max(lastEpisode, 2);
  const xSteps = clamp(Math.floor((right - left) / (labelWidth + 24)), 2, 8);
  const xTicks = lastEpisode === 1 ? [1] : ticks(xMost, xSteps, 1).filter((tick) => tick <= xMost);

  const [x, y] = [linearScale(xMost, left, right), linearScale(yTicks.at(-1), bottom, top)];
  return { height, left, right, top, bottom, xTicks, yTicks, x, y };
}

export function drawAxes({ height, left, right, top, bottom, xTicks, yTicks, x, y }, yTitle) {
  const xTick = (tick) => [
    svg("path", { class: "axis", d: `M${x(tick)},${bottom}v5` }),
    svg("text", { x: x(tick), y: bottom + 19 }, number(tick)),
  ];
  const yTick = (tick) => [
    svg("path", { class: tick ? "grid" : "axis", d: `M${left},${y(tick)}H${right}` }),
    svg("text", { class: "y-tick", x: left - 8, y: y(tick) + 4 }, number(tick)),
  ];
  const upright = `translate(13 ${(top + bottom) / 2}) rotate(-90)`;
  return [
    svg("g", {}, xTicks.map(xTick)),
    svg("g", {}, yTicks.map(yTick)),
    svg("text", { class: "title", x: (left + right) / 2, y: height - 5 }, "Episode"),
    svg("text", { class: "title", transform: upright }, yTitle),
  ];
}

/** All the bands, and over them all the means. `spotlit`, an arm's index, fades the others. */
export function drawCurves({ x, y }, series, spotlit) {
  const fading = series.some(({ arm }) => arm.index === spotlit);
  const classes = (kind, { arm, look }) =>
    `${kind} ${look}${fading && arm.index !== spotlit ? " faded" : ""}`;
  const trace = (points, key) =>
    points.map((point) => `${x(point.episode).toFixed(1)},${y(point[key]).toFixed(1)}`).join(" ");

  function band(each) {
    const { points } = each;
    if (points[0].low === null) return null;
    const outline = `${trace(points, "high")} ${trace(points.toReversed(), "low")}`;
    const kind = points.length > 1 ? "band" : "whisker";
    return svg("polygon", { class: classes(kind, each), points: outline });
  }

  function mean(each) {
    const { points } = each;
    const style = { class: classes("mean", each) };
    if (points.length > 1) return svg("polyline", { ...style, points: trace(points, "mean") });
    return svg("circle", { ...style, cx: x(points[0].episode), cy: y(points[0].mean), r: 4 });
  }

  return [svg("g", { class: "bands" }, series.map(band)), svg("g", {}, series.map(mean))];
}

export function drawCursor({ x, y, top, bottom }, series, episode) {
  const dots = series.map((each) => {
    const point = pointAt(each, episode);
    if (!point) return null;
    return svg("circle", { class: each.look, cx: x(point.episode), cy: y(point.mean), r: 4 });
  });
  return [svg("path", { class: "axis", d: `M${x(episode)},${top}V${bottom}` }), dots];
}
