// The commands. Each is declared with its flags in NAME_command.cc; docs/commands.md is their manual.
#pragma once

#include "cli/commands/flags.h"

namespace kernelgraph::cli {

// Parses the arguments, runs the command, prints any error, and returns the exit code.
int RunCommandLine(int count, const char* const* arguments);

void AddRun(Command program);
void AddDoctor(Command program);
void AddGate(Command program);
void AddStatus(Command program);
void AddWhy(Command program);
void AddCoverage(Command program);
void AddBisect(Command program);
void AddQuery(Command program);
void AddDiff(Command program);
void AddExport(Command program);
void AddValidate(Command program);
void AddRevision(Command program);
void AddIngest(Command program);
void AddRetract(Command program);
void AddPrune(Command program);
void AddProbe(Command program);
void AddInit(Command program);
void AddServe(Command program);
void AddToken(Command program);
void AddWorker(Command program);
void AddJobs(Command program);
void AddHosts(Command program);
void AddBackup(Command program);
void AddRestore(Command program);
void AddCompletion(Command program);
void AddSchema(Command program);

}  // namespace kernelgraph::cli
