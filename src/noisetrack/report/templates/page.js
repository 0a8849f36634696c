// Empty numbers stay last in either direction.
function compareCells(firstCell, secondCell, sign) {
  if (!firstCell.classList.contains("number")) {
    const [first, second] = [firstCell.textContent, secondCell.textContent];
    return sign * (Number(first) - Number(second) || first.localeCompare(second, "en", { numeric: true }));
  }
  const first = parseFloat(firstCell.dataset.value);
  const second = parseFloat(secondCell.dataset.value);
  return isNaN(first) || isNaN(second) ? isNaN(first) - isNaN(second) : sign * (first - second);
}

// A saved file has one line for each row. Return a function that puts those lines in the order of `rows`.
function createFileSorter(link) {
  const separatorIndex = link.href.indexOf(",") + 1;
  const prefix = link.href.slice(0, separatorIndex);
  const lines = decodeURIComponent(link.href.slice(separatorIndex)).split("\n");
  const firstRowLine = Number(link.dataset.firstRowLine);
  return (rows) => {
    const rowLines = rows.map((row) => lines[firstRowLine + Number(row.dataset.index)]);
    link.href = prefix + encodeURIComponent(lines.toSpliced(firstRowLine, rows.length, ...rowLines).join("\n"));
  };
}

// A heading sorts its column, and reverses it when selected again.
for (const container of document.querySelectorAll(".table")) {
  const body = container.querySelector("tbody");
  const fileSorters = [...container.querySelectorAll("a[download]")].map(createFileSorter);
  for (const heading of container.querySelectorAll("thead th")) {
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const otherHeading of heading.parentElement.cells) otherHeading.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const index = heading.cellIndex;
      const rows = [...body.rows].sort((first, second) => compareCells(first.cells[index], second.cells[index], sign));
      body.append(...rows);
      for (const sortFile of fileSorters) sortFile(rows);
    });
    // A browser leaves a heading that is partly in view where it is, which may be under the first column.
    heading.addEventListener("focusin", (event) => {
      if (!event.target.matches(":focus-visible")) return;
      if (heading.cellIndex > 0) heading.scrollIntoView({ block: "nearest", inline: "nearest" });
      else heading.closest(".scroll").scrollLeft = 0;
    });
  }
}

for (const button of document.querySelectorAll(".zoom")) {
  button.addEventListener("click", () => (button.ariaPressed = String(button.ariaPressed !== "true")));
}

// Starting a player pauses the others.
document.addEventListener(
  "play",
  (event) => document.querySelectorAll("audio").forEach((audio) => audio !== event.target && audio.pause()),
  true,
);
