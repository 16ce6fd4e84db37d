// The parts of @pydantic/monty that Belay uses. It is an add-on, so its own types are not here to import.

export type MontyOutcome = { returnValue: unknown } | { exception: { type: string; message: string } };

/** The script has called a function that it does not define. */
export interface MontyCall {
  functionName: string;
  args: unknown[];
  kwargs: object;
  resume(outcome: MontyOutcome): MontyProgress;
}

/** The script has used a name that it does not define. With no value, that is a `NameError`. */
interface Lookup {
  variableName: string;
  resume(found?: { value: unknown }): MontyProgress;
}

export type MontyProgress = MontyCall | Lookup | { output: unknown };

export interface MontyError {
  exception: { typeName: string; message: string };
  display(format: "traceback"): string;
}

export interface MontyLibrary {
  MontyError: new () => MontyError;
  Monty: new (
    source: string,
    options: { scriptName: string; inputs: string[] },
  ) => {
    start(options: {
      inputs: object;
      limits: { maxMemory: number };
      printCallback(stream: string, text: string): void;
    }): MontyProgress;
  };
}
