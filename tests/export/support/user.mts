// A program that must pass `tsc --strict`. Each @ts-expect-error line must fail.
import { type Fix, load, Tracker } from "fastloc";

export async function where(bytes: Uint8Array): Promise<string> {
  const model = await load(bytes);
  const heard = [{ bssid: "00:14:bf:b1:97:8a", rssi: -38, ssid: "guest" }];
  const tracker = new Tracker(model, { speed: 1, state: new Tracker(model).state });
  tracker.model = await load("site.floc", Promise.resolve(new ArrayBuffer(0)));
  const fix: Fix = tracker.update(heard, new Date(), 90);
  model.locate([{ door: -40, window: null }, new Map([["door", -41]]), heard]);
  // @ts-expect-error: a position can be null
  fix.x.toFixed(1);
  // @ts-expect-error: a level is a number
  model.locate([{ bssid: "door", rssi: "-40" }]);
  return fix.zone ?? model.labels[0];
}
