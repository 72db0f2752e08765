// For each line of input, locates all of scans.json as records, and prints the CPU time in ns.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { load } = await import(pathToFileURL("library/extras/fastloc.mjs"));
const model = await load("site.floc");
const asRecords = (scan) => Object.entries(scan).map(([bssid, rssi]) => ({ bssid, rssi }));
const scans = JSON.parse(readFileSync("scans.json")).map(asRecords);

for await (const _ of createInterface(process.stdin)) {
  const start = process.cpuUsage();
  for (const scan of scans) model.locate(scan);
  const { user, system } = process.cpuUsage(start);
  console.log(1000 * (user + system));
}
