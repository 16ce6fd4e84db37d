// The kernel's filter on a line's system calls. It closes what namespaces and read-only mounts leave open: a socket
// file can be connected to through a read-only mount, and the kernel's keyrings belong to the user.

interface Architecture {
  audit: number;
  socket: number;
  socketpair: number;
  /** `add_key`, `request_key` and `keyctl`. */
  keys: number[];
}

const ARCHITECTURES: Record<string, Architecture> = {
  x64: { audit: 0xc000003e, socket: 41, socketpair: 53, keys: [248, 249, 250] },
  arm64: { audit: 0xc00000b7, socket: 198, socketpair: 199, keys: [217, 218, 219] },
};

/** A ring can open sockets without the system call. */
const IO_URING_SETUP = 425;
/** The calls of x86-64's 32-bit dialect are numbered from here. */
const FIRST_X32_CALL = 0x40000000;

const FAMILY = { unix: 1, inet: 2, inet6: 10, netlink: 16 };
const SOCKET_TYPE = { mask: 0xf, stream: 1, packets: 5 };
/** Offsets in the kernel's `seccomp_data`. */
const FIELD = { call: 0, architecture: 4, firstArgument: 16, secondArgument: 24 };

type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, value: number];

const load = (field: number): Instruction => [0x20, 0, 0, field];
const mask = (bits: number): Instruction => [0x54, 0, 0, bits];
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const failWith = (errno: number): Instruction => [0x06, 0, 0, 0x00050000 | errno];
const NO_SUCH_CALL = failWith(38);
/** "Address family not supported", which is rare enough for the sandbox to know it in a line's output. */
const NO_SUCH_FAMILY = failWith(97);

const ifEqual = (value: number, ...then: Instruction[]): Instruction[] => [
  [0x15, 0, then.length, value],
  ...then,
];
const unlessEqual = (value: number, then: Instruction): Instruction[] => [[0x15, 1, 0, value], then];
const ifAtLeast = (value: number, then: Instruction): Instruction[] => [[0x35, 0, 1, value], then];
const allowOnly = (values: number[]) => [...values.flatMap((value) => ifEqual(value, ALLOW)), NO_SUCH_FAMILY];

function encode([code, skipIfTrue, skipIfFalse, value]: Instruction): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeUInt16LE(code, 0);
  bytes.writeUInt8(skipIfTrue, 2);
  bytes.writeUInt8(skipIfFalse, 3);
  bytes.writeUInt32LE(value, 4);
  return bytes;
}

/** The filter, as bubblewrap takes it. */
export function seccompFilter(allowsSockets: boolean): Buffer {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) throw new Error(`it needs an x64 or arm64 processor, and this is ${process.arch}`);
  const { audit, socket, socketpair, keys } = architecture;
  const families = [FAMILY.inet, FAMILY.inet6, FAMILY.netlink, ...(allowsSockets ? [FAMILY.unix] : [])];
  // One of a pair of datagram sockets can still send to any other.
  const connectedPairs = [
    load(FIELD.secondArgument),
    mask(SOCKET_TYPE.mask),
    ...allowOnly([SOCKET_TYPE.stream, SOCKET_TYPE.packets]),
  ];
  const program = [
    load(FIELD.architecture),
    ...unlessEqual(audit, NO_SUCH_CALL),
    load(FIELD.call),
    ...ifAtLeast(FIRST_X32_CALL, NO_SUCH_CALL),
    ...[IO_URING_SETUP, ...keys].flatMap((call) => ifEqual(call, NO_SUCH_CALL)),
    ...ifEqual(socket, load(FIELD.firstArgument), ...allowOnly(families)),
    ...(allowsSockets ? [] : ifEqual(socketpair, ...connectedPairs)),
    ALLOW,
  ];
  return Buffer.concat(program.map(encode));
}
