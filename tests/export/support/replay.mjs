// Prints, for each model that job.json names, the fixes of its windows.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const folder = process.argv[2];
const { load } = await import(pathToFileURL(`${folder}/extras/site.mjs`));
const wasm = readFileSync(`${folder}/build/site.wasm`);
const { methods, windows } = JSON.parse(readFileSync("job.json"));
const replay = (model) => windows.map((window) => Object.values(model.locate(...window)));

const builtIn = await load(Promise.resolve(new Response(wasm)));
const answers = { "built in": replay(builtIn) };
for (const method of methods) {
  answers[method] = replay(await load(wasm, readFileSync(`${method}.floc`)));
}

const [[scan]] = windows[0];
const [ap] = Object.keys(scan);
assert.deepEqual(builtIn.locate(new Map(Object.entries(scan))), builtIn.locate([scan]));
assert.equal(builtIn.locate(Array(20000).fill(scan)).zone, builtIn.locate(scan).zone);
assert.throws(() => builtIn.locate({ [ap]: 70 }), /dBm/);
assert.throws(() => builtIn.locate({ [ap]: "loud" }), TypeError);
await assert.rejects(load(wasm, readFileSync("knn.floc").subarray(0, 999)), /damaged/);
console.log(JSON.stringify(answers));
