// Work that repeats until a signal stops it.

export function pause(duration_ms, signal) {
  return new Promise((resolve) => {
    const timer = setTimeout(end, signal.aborted ? 0 : duration_ms);
    signal.addEventListener("abort", end);
    function end() {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    }
  });
}

// Rounds begin at least `period_ms` apart and never overlap, so a slow server is not asked more.
export async function repeat(period_ms, signal, round, fail) {
  while (!signal.aborted) {
    const due = pause(period_ms, signal);
    try {
      await round();
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
    await due;
  }
}

// Runs start(signal) until `outer` aborts. The function that it returns stops that run, and begins another.
export function restartable(outer, start) {
  let running;
  const restart = () => {
    running?.abort();
    running = new AbortController();
    if (!outer.aborted) start(running.signal);
  };
  outer.addEventListener("abort", () => running.abort());
  restart();
  return restart;
}

// Calls back once the user has stopped typing.
export function afterTyping(input, signal, callback) {
  let timer;
  input.addEventListener(
    "input",
    () => {
      clearTimeout(timer);
      timer = setTimeout(callback, 300);
    },
    {signal},
  );
}
