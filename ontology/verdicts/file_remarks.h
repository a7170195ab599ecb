// What the gate says of files as a whole, beside their cells.
#pragma once

#include "ontology/verdicts/question.h"
#include "ontology/verdicts/report.h"
#include "ontology/verdicts/selection.h"

namespace kernelgraph::ontology {

// Whether `file`, if it came later and for the same build, would stand in for the refused one.
bool MakesGood(const ReceiptFile& file, const ReceiptFile& refused);

// Whether a sound file of its name came after it. `files` are those of its build.
bool IsMadeGood(const ReceiptFile& refused, std::span<const std::shared_ptr<const ReceiptFile>> files);

// A file that was refused earlier, of the build or its baseline, blocks the gate until one of its name and
// host is stored or it is retracted: it may have been the one with the failure.
void BlockOnEarlierRefusals(const Evidence& evidence, const Question& question, Report& report);

// Notes of new cases, of failures that no kernel owns, and of files that prove less than they may seem to.
void NoteResults(const Evidence& evidence, const Question& question, const Selection& selection,
                 Report& report);

}  // namespace kernelgraph::ontology
