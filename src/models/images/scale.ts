import { imageMeta } from "image-meta";
import type { Env } from "../../core/host.ts";
import { packageFile } from "../../core/package.ts";
import { runProcess } from "../../core/process/run.ts";
import type { Image } from "../message.ts";
import { toImage } from "./image.ts";

/** Base64 makes this 5 MB, the most that Anthropic accepts. */
const MAX_SENT_BYTES = 3_750_000;
const MAX_PIXELS = 150e6;
const TIMEOUT_MS = 60_000;

function sizeOf(bytes: Buffer): { width?: number; height?: number; orientation?: number } {
  try {
    return imageMeta(bytes);
  } catch {
    return {};
  }
}

/** The image itself if it fits, else a smaller copy. Undefined if it is too large and cannot be decoded. */
export async function scaledToFit(
  image: Image,
  maxSide: number,
  { env, signal }: { env: Env; signal: AbortSignal },
): Promise<Image | undefined> {
  const input = Buffer.from(image.data, "base64");
  const { width = 0, height = 0, orientation = 1 } = sizeOf(input);
  if (Math.max(width, height) <= maxSide && input.length <= MAX_SENT_BYTES) return image;
  if (width * height > MAX_PIXELS) return undefined;
  const chunks: Buffer[] = [];
  // In a process of its own, a decoder's crash, its seconds and its memory are not the agent's.
  const scaler = [process.execPath, packageFile("dist", "runtimes", "scale-image.cjs")];
  const { exitCode } = await runProcess([...scaler, ...[maxSide, MAX_SENT_BYTES, orientation].map(String)], {
    cwd: "/",
    env: { PATH: env.PATH },
    signal,
    input,
    timeoutMs: TIMEOUT_MS,
    onStdout: (chunk) => chunks.push(chunk),
    onStderr() {},
  });
  return exitCode === 0 ? toImage("The scaled image", Buffer.concat(chunks)) : undefined;
}
