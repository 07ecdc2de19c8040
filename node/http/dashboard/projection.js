// Flattens hypercubes onto two axes. An axis is {path, by}, as in a cube's `sides`.
//
// Cubes that differ only in other attributes lie on top of each other. So the plane is divided into *cells*, in each
// of which the same cubes are everywhere. Without overlap, a cell is a cube.

export const isSameAxis = (one, other) => one.path === other.path && one.by === other.by;

function spanOf(cube, axis) {
  const side = cube.sides.find((each) => isSameAxis(each, axis));
  return [side?.from ?? -Infinity, side?.below ?? Infinity];
}

export const cutsAlong = (cubes, axis) =>
  [...new Set(cubes.flatMap((cube) => spanOf(cube, axis)))].filter(Number.isFinite);

// The edge within the area that goes through the fewest boxes.
function bestEdge(area, boxes) {
  let best;
  for (const way of [0, 1]) {
    for (const at of new Set(boxes.flatMap((box) => box.spans[way]))) {
      if (at <= area[way][0] || at >= area[way][1]) continue;
      const crossed = boxes.filter(({spans}) => spans[way][0] < at && at < spans[way][1]).length;
      if (crossed === 0) return {way, at};
      if (!best || crossed < best.crossed) best = {way, at, crossed};
    }
  }
  return best;
}

function divide(area, boxes) {
  const edge = bestEdge(area, boxes);
  if (!edge) return boxes.length > 0 ? [{spans: area, cubes: boxes.map((box) => box.cube)}] : [];
  const {way, at} = edge;
  return [
    ...divide(
      area.with(way, [area[way][0], at]),
      boxes.filter(({spans}) => spans[way][0] < at),
    ),
    ...divide(
      area.with(way, [at, area[way][1]]),
      boxes.filter(({spans}) => spans[way][1] > at),
    ),
  ];
}

// Gives [{spans: [[left, right], [bottom, top]], cubes}]. An end with no bound is infinite.
export function project(cubes, axes) {
  const everything = [-Infinity, Infinity];
  return divide(
    [everything, everything],
    cubes.map((cube) => ({cube, spans: axes.map((axis) => spanOf(cube, axis))})),
  );
}
