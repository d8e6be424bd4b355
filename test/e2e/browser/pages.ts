/** Eight elements a row, so 625 rows make 5,000. */
export function ordersTable(rows: number) {
  const row = (at: number) =>
    `<tr><td>${1000 + at}</td><td>Customer ${at}</td><td>$${at}.50</td><td>open</td>` +
    `<td><a href="/orders/${1000 + at}">View</a> <button data-order="${1000 + at}">Edit</button></td></tr>`;
  return `<h1>Orders</h1><table><tbody>${Array.from({ length: rows }, (_, at) => row(at + 1)).join("")}</tbody></table>
    <a href="?page=2">Next page</a>
    <script>addEventListener("click", ({ target }) => target.dataset.order && got("edit " + target.dataset.order))</script>`;
}
