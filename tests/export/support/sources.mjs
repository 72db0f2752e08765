// Loads a model's export in each way, and tries the refusals. argv[2] is the export's URL.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { load, Tracker } from "./site/extras/site.mjs";

const [wasm, floc] = ["site/build/site.wasm", "c45.floc"];
const model = await load();
const [first, second] = model.aps.slice(1);
const scan = { [first]: -50, [second]: -70 };
const fix = model.locate(scan);

for (const sources of [
  [readFile(wasm)],
  [Promise.resolve(new Response(await readFile(wasm))), await readFile(floc)],
  [floc, wasm],
  [pathToFileURL(floc)],
  [`${process.argv[2]}/${floc}`],
  [new Blob([await readFile(floc)])],
]) {
  assert.deepEqual((await load(...sources)).locate(scan), fix);
}
await assert.rejects(load((await readFile(floc)).subarray(0, 999)), /damaged/);
await assert.rejects(load("knn.floc"), /another engine/);
await assert.rejects(load(`${process.argv[2]}/absent.floc`), /404/);
await assert.rejects(load(7), /a path, a URL or bytes/);

const android = [{ BSSID: first.toUpperCase(), level: -50 }, { BSSID: second, level: -70 }];
for (const same of [new Map(Object.entries(scan)), [scan], android, [...android, { bssid: null, rssi: -9 }]]) {
  assert.deepEqual(model.locate(same), fix);
}
assert.equal(model.locate(Array(20000).fill(scan)).zone, fix.zone);
assert.equal(model.locate([]).known, false);
assert.throws(() => model.locate({ [first]: 70 }), /dBm/);
for (const bad of [{ [first]: "loud" }, [{ mac: first, rssi: -50 }], [{ bssid: first }], [[1]], "text", null]) {
  assert.throws(() => model.locate(bad), TypeError);
}
assert.throws(() => new Tracker(model, { speed: 0 }), /above 0/);
assert.throws(() => new Tracker(model, { state: new Uint8Array(256).fill(7) }).update(scan), /state/);
assert.deepEqual(new Tracker(model).update(scan, new Date()), fix);
console.log(JSON.stringify(fix));
