/**
 * Imports a module that is found only at run time: an add-on, a program file, or a package with a native binary.
 * A user's bundler cannot follow the argument, and Belay's build keeps this file out of precompiled code, which cannot import.
 */
export const importUnbundled = (name: string) => import(name);
