import { type ReactNode, useState } from "react";
import { Icon } from "./icon.tsx";

interface DropProps {
  take: (files: File[]) => void;
  multiple?: boolean;
  children: ReactNode;
}

/** Takes files that are dropped on it, or chosen by a click or the keyboard. */
export function Drop({ take, multiple, children }: DropProps): ReactNode {
  const [over, setOver] = useState(false);
  return (
    <label
      className={over ? "drop over" : "drop"}
      onDragOver={(event) => {
        event.preventDefault();
        setOver(true);
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        event.preventDefault();
        setOver(false);
        take([...event.dataTransfer.files]);
      }}
    >
      <Icon name="upload" />
      {children}
      <input
        type="file"
        className="unseen"
        multiple={multiple}
        onChange={({ currentTarget }) => {
          take([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
        }}
      />
    </label>
  );
}
