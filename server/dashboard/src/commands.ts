// Commands that a page offers for a shell.

export const shellWord = (text: string) =>
  /^[\w.:/@=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** The flag by which a command reaches this server. */
export function serverFlag(): string {
  const port = document.querySelector<HTMLMetaElement>("meta[name=grpc-port]")?.content ?? "";
  const tls = location.protocol === "https:" ? " --tls" : "";
  return `--server ${shellWord(`${location.hostname}:${port}`)}${tls}`;
}

export const workerCommand = (host: string) => `kernelgraph worker ${serverFlag()} --host ${shellWord(host)}`;
