// The package has no types of its own. This is the part that validate.js uses.
declare module "shacl-engine" {
  import type { DataFactory, DatasetCore, Term } from "@rdfjs/types";

  export class Validator {
    constructor(shapes: DatasetCore, options: { factory: DataFactory });
    validate(data: { dataset: DatasetCore }): Promise<{
      results: { focusNode: { term: Term }; shape: { ptr: { term: Term } } }[];
    }>;
  }
}
