// The body of a function that test_dashboard.py runs in the page. It cuts space at random, and gives the faults of
// the projection and of the picture.
return (async () => {
  const {project} = await import("./dashboard/projection.js");
  const {cubeMap} = await import("./dashboard/cube_map.js");

  let seed = 1;
  const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
  const PLACES = [
    -1e308,
    -1e18,
    -3,
    -1e-310,
    0,
    5e-324,
    0.1,
    1,
    1 + 2 ** -52,
    2,
    7,
    1.7e12,
    1.7e12 + 1,
    2 ** 63,
    1e308,
  ];
  const place = () => PLACES[below(PLACES.length)];
  const axes = ["a", "b"].map((path) => ({path, by: "number"}));
  const holds = (from, end, value) => (from ?? -Infinity) <= value && value < (end ?? Infinity);

  function randomCubes(cuts) {
    const all = [["a", "b", "c"].map((path) => ({path, by: "number", from: null, below: null}))];
    for (; cuts > 0; cuts--) {
      const [cube, way, at] = [below(all.length), below(3), place()];
      const side = all[cube][way];
      if (!holds(side.from, side.below, at) || at === side.from) continue;
      all.push(all[cube].with(way, {...side, from: at}));
      all[cube] = all[cube].with(way, {...side, below: at});
    }
    return all.map((sides, i) => ({
      sides,
      bounds: `${i}`,
      load: 1 / all.length,
      holders: [{name: "n", colour: "red", share: 1}],
    }));
  }

  const faults = [];
  for (let trial = 0; trial < 60; trial++) {
    const cubes = randomCubes(trial % 20);
    const cells = project(cubes, axes);
    for (const point of PLACES.flatMap((a) => PLACES.map((b) => [a, b]))) {
      const over = cubes.filter(({sides}) =>
        point.every((value, way) => holds(sides[way].from, sides[way].below, value)),
      );
      const found = cells.filter(({spans}) => point.every((value, way) => holds(...spans[way], value)));
      const names = (some) => some.map((cube) => cube.bounds).join();
      if (found.length !== 1 || names(found[0].cubes) !== names(over)) faults.push(`trial ${trial}, at ${point}`);
    }
    const events = Array.from(
      {length: trial % 3},
      () =>
        new Map([
          ["a", place()],
          ["b", [place(), 2n ** 63n, "text"][below(3)]],
        ]),
    );
    if (/NaN|Infinity|(width|height)="-/.test(cubeMap(cubes, axes, events, 500).picture.outerHTML))
      faults.push(`trial ${trial} is drawn wrongly`);
  }
  return faults.slice(0, 10);
})();
