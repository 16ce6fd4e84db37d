/** The code of the Job tool and of terminals, which most runs never need. */
export const jobHandlers = () => import("./handlers.ts");
