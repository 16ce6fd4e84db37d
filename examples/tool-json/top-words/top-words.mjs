#!/usr/bin/env node
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";

const { values } = parseArgs({ options: { count: { type: "string" } } });
const words = (await text(process.stdin)).toLowerCase().match(/\p{L}+/gu);
if (!words) process.exit(3);

const uses = new Map();
for (const word of words) uses.set(word, (uses.get(word) ?? 0) + 1);
const top = [...uses].sort((a, b) => b[1] - a[1]).slice(0, Number(values.count));
console.log(JSON.stringify(top.map(([word, times]) => ({ word, times }))));
