// Where everything in a Grafcet chart is drawn, in the notation of IEC 60848. Only steps have places of their own:
// transitions and links follow them.

import type { Point, Scene, SceneStep, SceneTransition } from "../../protocol";
import { type Box, enclosing, grown, isBlocked, overlap, spanning } from "./geometry";
import { type Mark, marksOf } from "./marks";
import { LINE, shortened, widest, widthOf, wrapped } from "./text";

export interface StepFigure extends Box, Pick<SceneStep, "id" | "path" | "kind" | "isInitial" | "isGenerated"> {
  name: string;
  actions: string[];
  /** From its centre. */
  actionBox: Box | null;
  /** With its actions. */
  extent: Box;
  mark?: Mark;
}

export interface TransitionFigure extends Box, Pick<SceneTransition, "id" | "from" | "to" | "condition"> {
  lines: string[];
  mark?: Mark;
  /** With its condition. */
  extent: Box;
  links: Point[][];
  /** The double lines of forks and joins. */
  bars: Point[][];
  /** Links run down unless an arrow says otherwise. */
  arrows: Point[];
}

const HALF_STEP = 18;
/** The stretch that a link runs straight out of a step or into one, and the room between links that go up. */
const STUB = 12;
const LANE = 14;
const LETTERS = 34;
const MOST_LINES = 6;

const top = ({ at, half }: Box) => at[1] - half[1];
const bottom = ({ at, half }: Box) => at[1] + half[1];
const left = ({ at, half }: Box) => at[0] - half[0];
const right = ({ at, half }: Box) => at[0] + half[0];

function stepFigure(step: SceneStep, at: Point, mark?: Mark): StepFigure {
  const { id, path, kind, isInitial, isGenerated } = step;
  const name = shortened(id, 30);
  const half: Point = [Math.max(HALF_STEP + 4, widthOf(name, "name") / 2 + 12), HALF_STEP];
  const lines = step.actions.flatMap((action) => wrapped(action, LETTERS, 3));
  const actions = lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES - 1), "…"] : lines;
  const inner: Point = [widest(actions) / 2 + 7, (LINE * actions.length) / 2 + 5];
  const actionBox: Box | null = actions.length ? { at: [half[0] + 16 + inner[0], 0], half: inner } : null;
  const beside: Box[] = actionBox ? [{ at: [at[0] + actionBox.at[0], at[1]], half: inner }] : [];
  const extent = enclosing([{ at, half }, ...beside]);
  return { id, path, kind, isInitial, isGenerated, at, half, name, actions, actionBox, extent, mark };
}

interface Ends {
  transition: SceneTransition;
  sources: StepFigure[];
  targets: StepFigure[];
  /** The foot of the lowest source, and the targets that stand below it. */
  foot: number;
  below: StepFigure[];
}

/** The way straight down is placed first, then the other ways on, and then the ways back, the shortest first. */
function precedence({ sources, targets, foot, below }: Ends) {
  const reach = (step: Box) => Math.abs(step.at[0] - sources[0].at[0]) + Math.abs(top(step) - foot);
  return (below.length ? 0 : 1e9) + Math.min(...targets.map(reach));
}

/** Below its steps, and as far to the right as it must go to be clear of what is there. */
function placed(ends: Ends, isBranch: boolean, steps: Box[], earlier: Box[]): TransitionFigure {
  const { transition, sources, targets, foot, below } = ends;
  const { id, from, to, condition } = transition;
  const head = Math.min(...below.map(top));
  const y = foot + Math.min(34, (head - foot) / 2);
  const followsTarget = below.length === 1 && targets.length === 1 && (isBranch || sources.length > 1);
  const lines = wrapped(condition, LETTERS, 3);
  const [width, height] = [Math.max(8, widest(lines)), Math.max(8, (LINE * lines.length) / 2)];
  const extentAt = (x: number) => spanning([x - 12, y - height], [x + 20 + width, y + height]);
  const passed = steps.filter((step) => bottom(step) > y && top(step) < head && below.length === 1);
  let x = (followsTarget ? below[0] : sources[0]).at[0];
  for (;;) {
    const [extent, drop] = [extentAt(x), spanning([x - 8, y], [x + 8, head - STUB])];
    const obstacle = earlier.find((box) => overlap(box, extent)) ?? passed.find((box) => overlap(box, drop));
    if (!obstacle) return { id, from, to, condition, lines, extent, at: [x, y], half: [12, 8], ...unlinked() };
    x = Math.max(x + 10, Math.ceil((right(obstacle) + 26) / 10) * 10);
  }
}

const unlinked = () => ({ links: [], bars: [], arrows: [] });

/** The column in which a link goes up from `start` to the height of `end`. It is added to what is in the way. */
function lane(start: Point, end: Point, way: number, inTheWay: Box[]) {
  const beside = inTheWay.filter((box) => top(box) < start[1] && bottom(box) > end[1]);
  let x = way < 0 ? Math.min(start[0], end[0]) - 30 : Math.max(start[0], end[0]) + 30;
  for (;;) {
    const column = grown(spanning([x, start[1]], [x, end[1]]), LANE - 1);
    const obstacle = beside.find((box) => overlap(box, column));
    if (!obstacle) break;
    x = way < 0 ? left(obstacle) - LANE : right(obstacle) + LANE;
  }
  inTheWay.push(spanning([x - 1, start[1]], [x + 1, end[1]]));
  return x;
}

/** The level stretches by which links come to their steps. */
type Approaches = { target: StepFigure; span: Box }[];

/** The height at which a link comes from a column to its step. Links to different steps never share a line. */
function approach(from: number, target: StepFigure, earlier: Approaches) {
  const spanAt = (y: number) => spanning([from, y - 2], [target.at[0], y + 2]);
  let y = top(target) - STUB;
  if (from === target.at[0]) return y;
  while (earlier.some((other) => other.target !== target && overlap(grown(other.span, 1), spanAt(y)))) y -= 7;
  earlier.push({ target, span: spanAt(y) });
  return y;
}

function addLinks(figure: TransitionFigure, ends: Ends, steps: Box[], inTheWay: Box[], approaches: Approaches) {
  const { sources, targets, foot } = ends;
  const [x, y] = figure.at;
  const line = (...xys: number[]) => xys.flatMap((value, k): Point[] => (k % 2 ? [] : [[value, xys[k + 1]]]));
  const doubleLine = (columns: number[], height: number) => {
    const [least, most] = [Math.min(x, ...columns) - 16, Math.max(x, ...columns) + 16];
    inTheWay.push(spanning([least, height], [most, height + 4]));
    figure.bars.push(line(least, height, most, height), line(least, height + 4, most, height + 4));
  };
  const [isJoin, isFork] = [sources.length > 1, targets.length > 1];
  const above = isJoin ? y - 18 : Math.min(foot + STUB, y);
  for (const source of sources) {
    const onward = isJoin ? [] : [x, above, x, y];
    figure.links.push(line(source.at[0], bottom(source), source.at[0], above, ...onward));
  }
  if (isJoin) {
    doubleLine(
      sources.map(({ at }) => at[0]),
      above,
    );
    figure.links.push(line(x, above + 4, x, y));
  }
  const start = isFork ? y + 18 : y;
  const columns = targets.map((target, k) => {
    const [column, entry] = [target.at[0], top(target) - STUB];
    if (top(target) > start) {
      const own = isFork && !isBlocked([column, start], [column, entry], steps) ? column : x + (isFork ? 30 * k : 0);
      const turn = Math.max(start, approach(own, target, approaches));
      inTheWay.push(spanning([own - 1, start], [own + 1, turn]));
      figure.links.push(line(own, start, own, turn, column, turn, column, top(target)));
      return own;
    }
    const way = x === column ? -1 : 1;
    const [own, turn] = [isFork ? x + way * 30 * (k + 1) : x, start + STUB + 4];
    const up = lane([own, turn], [column, entry], way, inTheWay);
    const level = approach(up, target, approaches);
    figure.links.push(line(own, start, own, turn, up, turn, up, level, column, level, column, top(target)));
    figure.arrows.push([up, (turn + entry) / 2 - 5]);
    return own;
  });
  if (isFork) {
    doubleLine(columns, start - 4);
    figure.links.push(line(x, y, x, start - 4));
  }
}

export function chartFigures(scene: Scene, moved: Map<string, Point>) {
  const marks = marksOf(scene.findings, "nodes");
  const steps = scene.steps.map((step) => stepFigure(step, moved.get(step.id) ?? step.at, marks.get(step.id)));
  const byId = new Map(steps.map((step) => [step.id, step]));
  const exits = new Map<string, number>();
  const all = scene.transitions.flatMap((transition): Ends[] => {
    const [sources, targets] = [transition.from, transition.to].map((ids) => ids.flatMap((id) => byId.get(id) ?? []));
    if (sources.length === 0 || targets.length === 0) return [];
    sources.forEach(({ id }) => exits.set(id, (exits.get(id) ?? 0) + 1));
    const foot = Math.max(...sources.map(bottom));
    return [{ transition, sources, targets, foot, below: targets.filter((step) => top(step) > foot + 10) }];
  });
  all.sort((a, b) => precedence(a) - precedence(b));
  const stepBoxes = steps.map(({ extent }) => extent);
  const inTheWay = [...stepBoxes];
  const transitions = all.map((ends) => {
    const figure = placed(ends, exits.get(ends.sources[0].id)! > 1, stepBoxes, inTheWay);
    inTheWay.push(figure.extent);
    const [x, y] = figure.at;
    if (ends.targets.length === 1 && ends.below.length)
      inTheWay.push(spanning([x - 1, y], [x + 1, top(ends.below[0]) - STUB]));
    return figure;
  });
  const approaches: Approaches = [];
  const linkMarks = marksOf(scene.findings, "bonds");
  transitions.forEach((figure, k) => {
    addLinks(figure, all[k], stepBoxes, inTheWay, approaches);
    figure.mark = linkMarks.get(figure.id);
  });
  return { steps, transitions };
}
