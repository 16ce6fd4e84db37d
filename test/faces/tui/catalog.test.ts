import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { KEY, startInterface } from "./terminal.ts";

test("/catalog shows what a tool runs before it is installed, and /doctor then checks it", async () => {
  const place = await scratch({ settings: { tier: "manual" } });
  const terminal = await startInterface(place, [], { rows: 60 });
  await terminal.send("/catalog slack");
  await terminal.sees(/official:slack-history +read-only/);
  await terminal.reply(KEY.down, KEY.enter);
  await terminal.sees(/GET .*Install slack-history\?/s);
  expect(place.exists(`${place.data}/tools/slack-history`)).toBe(false);
  await terminal.reply("y");
  await terminal.sees("/clear starts one");
  await terminal.idle();
  await terminal.run("/doctor", /warning +tools +slack-history: .*SLACK_BOT_TOKEN/);
  expect(place.model.requests).toEqual([]);
});
