import type { ReactNode } from "react";

interface TableProps<Row> {
  rows: Row[];
  /** Each column's cell, by its heading. On a phone, a row becomes a list of these. */
  columns: Record<string, (row: Row) => ReactNode>;
  /** What tells rows apart, where they can come and go. */
  id?: (row: Row) => string;
  action?: (row: Row) => ReactNode;
}

export function Table<Row>({ rows, columns, id, action }: TableProps<Row>): ReactNode {
  const entries = Object.entries(columns);
  if (rows.length === 0) return null;
  return (
    <div className="card flush">
      <table className="grid">
        <thead>
          <tr>
            {entries.map(([heading]) => (
              <th key={heading}>{heading}</th>
            ))}
            {action && <td />}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={id?.(row) ?? index}>
              {entries.map(([heading, cell]) => (
                <td key={heading} data-label={heading}>
                  <div>{cell(row)}</div>
                </td>
              ))}
              {action && <td className="action">{action(row)}</td>}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
