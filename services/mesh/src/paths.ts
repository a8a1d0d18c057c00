/** Whether `path` is `folder` or lies in it. Both are plain, and absolute or else within a tree, whose root is "". */
export function isWithin(path: string, folder: string): boolean {
  return folder === "" || path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}
