import type { Readable, Writable } from "node:stream";
import type { View } from "./view.ts";

/** The paths that permission rules name. */
export interface PathRules {
  /** Where they may be: the paths that have no wildcard, and the folders in which the others begin. */
  literal: string[];
  searched: string[];
  covers(path: string): boolean;
}

/** What a sandbox is to allow. Every path is absolute, with links resolved. */
export interface Confinement {
  project: string;
  home: string;
  /** The project is one of them. */
  writable: string[];
  /** Where they exist, they are read-only until a person allows otherwise. */
  guarded(): string[];
  /** Never changed, nor made. */
  sealed: string[];
  /** They look empty. */
  emptied: string[];
  /** Inside `emptied`, but to be read all the same. */
  shown: string[];
  unreadable: PathRules;
  unwritable: PathRules;
  /** Such as `example.com`, `*.example.com` or `localhost:3000`. */
  hosts: string[];
  relaySocket: string;
}

/** The two ends of a runner, which is the process that starts lines inside the sandbox. */
export interface RunnerStreams {
  input: Writable;
  output: Readable;
  /** What it wrote on standard error, once it has ended. */
  complaint: Promise<string>;
}

/** What a runner may touch. A running process's view cannot change, so each new one needs a new runner. */
export interface RunnerLimits {
  view: View;
  allowsSockets: boolean;
}

/** What an operating system does for the sandbox. It lasts for the run, and its runners share its network. */
export interface Enclosure {
  /** On the sandbox's loopback. */
  readonly proxyPort: number;
  /** Folders that commands may write, though their changes last only for the run. */
  readonly copies: string[];
  readonly isAlive: boolean;
  startRunner(limits: RunnerLimits): Promise<RunnerStreams>;
  /** These three are present where the sandbox has a loopback of its own. See `Ports`. */
  portNotes?(): Promise<string[]>;
  isOnlyOnHost?(port: number): boolean;
  reachHostPorts?(allowed: number[]): Promise<void>;
  close(): Promise<void>;
}
