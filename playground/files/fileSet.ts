/** Such as ".glb", in lower case. */
export function extensionOf(name: string): string {
  return /\.[^./]*$|$/.exec(name)![0].toLowerCase();
}

const partsOf = (path: string): string[] => path.normalize().toLowerCase().split(/[\\/]/);

/** Files that were brought together, by their paths. Nothing else is ever read or fetched. */
export class FileSet {
  private readonly urls = new Map<File, string>();

  constructor(private readonly files: [path: string, file: File][]) {}

  static FromInput(files: FileList): FileSet {
    return new FileSet([...files].map((file) => [file.webkitRelativePath || file.name, file]));
  }

  /** Call it during the event: a browser empties `transfer` afterwards. */
  static async FromDropAsync(transfer: DataTransfer): Promise<FileSet> {
    const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
    if (!entries.some((entry) => entry.isDirectory)) return FileSet.FromInput(transfer.files);
    return new FileSet((await Promise.all(entries.map(readEntryAsync))).flat());
  }

  get all(): File[] {
    return this.files.map(([, file]) => file);
  }

  /** Of those with one of the extensions, the one that is least deep in folders. */
  findByKind(extensions: string[]): File | undefined {
    const fitting = this.files.filter(([, { name }]) => extensions.includes(extensionOf(name)) && name[0] !== ".");
    return fitting.sort(([a], [b]) => partsOf(a).length - partsOf(b).length)[0]?.[1];
  }

  /** What `owner` means by `reference`: of the files of that name, the one whose folders agree the longest. */
  find(reference: string, owner: File): File | undefined {
    const wanted = partsOf(this.files.find(([, file]) => file === owner)![0]).slice(0, -1);
    for (const part of partsOf(reference)) {
      if (part === "..") wanted.pop();
      else if (part !== ".") wanted.push(part);
    }
    let [best, bestScore]: [File | undefined, number] = [undefined, 0];
    for (const [path, file] of this.files) {
      const parts = partsOf(path);
      let score = 0;
      while (score < parts.length && parts.at(-1 - score) === wanted.at(-1 - score)) score++;
      if (score > bestScore) [best, bestScore] = [file, score];
    }
    return best;
  }

  /** It is valid for as long as the page lives, since Babylon reads textures again after a lost device. */
  urlOf(file: File): string {
    if (!this.urls.has(file)) this.urls.set(file, URL.createObjectURL(file));
    return this.urls.get(file)!;
  }
}

async function readEntryAsync(entry: FileSystemEntry): Promise<[string, File][]> {
  if (entry.isFile) {
    return [[entry.fullPath, await new Promise<File>((done, fail) => (entry as FileSystemFileEntry).file(done, fail))]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: [string, File][] = [];
  // A reader gives a folder in batches, and then an empty one.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((done, fail) => reader.readEntries(done, fail));
    if (batch.length === 0) return files;
    files.push(...(await Promise.all(batch.map(readEntryAsync))).flat());
  }
}
