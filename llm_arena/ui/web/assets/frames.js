// The engine wrote down what changes at each step for each viewer. This only adds the changes up.

const KEEP_EVERY = 128;
let keptFrames;
onGame(() => { keptFrames = game.views.map(() => [new Map()]); });

function withChanges(frame, rows) {
  const result = new Map(frame);
  for (const [changes] of rows) {
    for (const [key, value] of Object.entries(changes)) {
      if (value === null) result.delete(key);
      else result.set(key, value);
    }
  }
  return result;
}

function frameAt(view, step) {
  const kept = keptFrames[view], rows = game.views[view], nearest = Math.floor(step / KEEP_EVERY);
  while (kept.length <= nearest) {
    const end = kept.length * KEEP_EVERY;
    kept.push(withChanges(kept.at(-1), rows.slice(end - KEEP_EVERY, end)));
  }
  return withChanges(kept[nearest], rows.slice(nearest * KEEP_EVERY, step + 1));
}
