import { test } from "vitest";
import { checkExampleClient } from "../faces/support.ts";
import { ROOT } from "../support/scratch.ts";

test("the Python client runs its own tool, and puts questions to a person", () =>
  checkExampleClient(() => `python3 "${ROOT}/examples/bridge/client.py"`));
