// Finds where a table starts, below a title or the details of an export.

import { filledOf, type Row, textOfCell, touches, widthOf } from "./grid.ts";
import { hasOnlyLabels } from "./kinds.ts";

interface Shape extends Row {
  /** Its place among the rows that hold something. */
  index: number;
  width: number;
  isLabels: boolean;
}

const SEARCHED_ROWS = 40;

/** As an index of the rows. */
export function tableStart(rows: Row[]): number {
  const shapes = rows
    .slice(0, SEARCHED_ROWS)
    .map((row, index): Shape => ({ ...row, index, width: widthOf(row), isLabels: hasOnlyLabels(row) }));
  const tableWidth = tableWidthOf(shapes);
  return shapes.find((shape) => !isPreamble(shape, shapes, tableWidth))?.index ?? 0;
}

/** As in "Account:", 4711. */
export function isDetail(row: Row): boolean {
  const [first = 0, ...rest] = filledOf(row);
  return textOfCell(row.cells[first]).endsWith(":") && rest.length <= 1;
}

/** One row that a remark or a sum at its side makes wider does not count. */
function tableWidthOf(shapes: Shape[]): number {
  const hasPeer = (shape: Shape): boolean =>
    shapes.some((other) => other !== shape && other.width === shape.width);
  const widestOf = (some: Shape[]): number => Math.max(0, ...some.map(({ width }) => width));
  const usual = widestOf(shapes.filter((shape) => shape.isLabels || hasPeer(shape)));
  return usual > 1 ? usual : widestOf(shapes);
}

function isPreamble(shape: Shape, shapes: Shape[], tableWidth: number): boolean {
  const isNarrow = ({ width }: Shape): boolean => width * 2 <= tableWidth;
  if (isNarrow(shape)) return !isHeaderWithNoCorner(shape, shapes[shape.index + 1]);
  const later = shapes.slice(shape.index + 1);
  const header = later.find((other) =>
    tableWidth === 1 ? headsList(other, shape, shapes) : isBetterHeader(other, shape, shapes),
  );
  const between = shapes.slice(shape.index, header?.index);
  return header !== undefined && between.every((other) => other.width <= shape.width || isNarrow(other));
}

/** A first column of labels may have no name. Such a header has its values right below it. */
function isHeaderWithNoCorner(shape: Shape, next: Shape | undefined): boolean {
  if (!next || shape.cells[0] !== undefined) return false;
  return touches(shape, next) && next.width > shape.width && !next.isLabels;
}

function isBetterHeader(later: Shape, shape: Shape, shapes: Shape[]): boolean {
  if (later.width < shape.width || !later.isLabels || isDetail(later)) return false;
  const isApart = later.number - shape.number > later.index - shape.index;
  const isWider = later.width > shape.width;
  if (isDetail(shape)) return isApart || isWider || later.index === shape.index + 1;
  const headsValues = shapes[later.index + 1]?.isLabels === false;
  return isWider && (isApart || !shape.isLabels || (shape.width <= 2 && headsValues));
}

/** In a single column, a title stands above a gap, and the header has a value right below it. */
function headsList(later: Shape, shape: Shape, shapes: Shape[]): boolean {
  if (later.index !== shape.index + 1 || !later.isLabels) return false;
  const below = shapes[later.index + 1];
  return isDetail(shape) || (!touches(shape, later) && touches(later, below) && !below?.isLabels);
}
