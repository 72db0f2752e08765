// Replays a job under Node or in a browser. Returns each model's fixes, and one track.
export async function replay({ load, Tracker }, { methods, windows, times }) {
  const fixes = {};
  for (const method of methods) {
    const model = await load(`${method}.floc`);
    fixes[method] = windows.map((window) => Object.values(model.locate(...window)));
  }

  const model = await load("auto.floc");
  let state;
  const track = windows.map(([scans, heading], at) => {
    const records = scans.map((scan) => Object.entries(scan).map(([bssid, rssi]) => ({ bssid, rssi })));
    const tracker = new Tracker(model, { state });
    const fix = tracker.update(records.length === 1 ? records[0] : records, times[at], heading);
    state = tracker.state;
    return Object.values(fix);
  });
  return { fixes, track, state: [...state], aps: model.aps, labels: model.labels, note: model.note };
}
