/** Whether `path` is `folder` or lies in it. Both are absolute and plain. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}
