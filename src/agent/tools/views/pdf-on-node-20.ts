// What PDF.js uses of later JavaScript than Node 20 has. Only the program that reads PDFs may import this.

type Test = (item: unknown) => unknown;

function provide(target: object, members: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(members))
    if (!(name in target)) Object.defineProperty(target, name, { value, writable: true, configurable: true });
}

const iteratorPrototype: object = Object.getPrototypeOf(Object.getPrototypeOf([].values()));

provide(globalThis, { Iterator: { prototype: iteratorPrototype } });

provide(iteratorPrototype, {
  filter(this: Iterable<unknown>, test: Test) {
    return [...this].filter(test).values();
  },
  find(this: Iterable<unknown>, test: Test) {
    return [...this].find(test);
  },
  some(this: Iterable<unknown>, test: Test) {
    return [...this].some(test);
  },
  toArray(this: Iterable<unknown>) {
    return [...this];
  },
});

provide(Set.prototype, {
  intersection(this: Set<unknown>, other: Set<unknown>) {
    return new Set([...this].filter((item) => other.has(item)));
  },
});

provide(ArrayBuffer.prototype, {
  transferToFixedLength(this: ArrayBuffer, length = this.byteLength) {
    const copy = new Uint8Array(length);
    copy.set(new Uint8Array(this).subarray(0, length));
    return copy.buffer;
  },
});
