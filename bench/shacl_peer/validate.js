// node validate.js SHAPES DATA...
// For each data file, prints a line of JSON: the focus node and shape of each result.
import { createReadStream } from "node:fs";
import process from "node:process";

import factory from "@rdfjs/data-model";
import datasets from "@rdfjs/dataset";
import { StreamParser } from "n3";
import { Validator } from "shacl-engine";

/** @param {string} path */
async function load(path) {
  const dataset = datasets.dataset();
  for await (const quad of createReadStream(path).pipe(new StreamParser({ factory }))) dataset.add(quad);
  return dataset;
}

const [shapesFile, ...dataFiles] = process.argv.slice(2);
const shapes = await load(shapesFile);
for (const file of dataFiles) {
  const dataset = await load(file);
  const report = await new Validator(shapes, { factory }).validate({ dataset });
  const results = report.results.map((result) => [result.focusNode.term.value, result.shape.ptr.term.value]);
  process.stdout.write(`${JSON.stringify({ results })}\n`);
}
