#!/usr/bin/env node
import { runCli } from "belay";
import { PROGRAM } from "./program.mjs";

await runCli(PROGRAM);
