// Acting on many watches: tick all, and ask for a value only where the action needs one.
export {};

const form = document.getElementById("many");

if (form?.elements.all) {
  const { all, action, value } = form.elements;
  const ticks = [...form.querySelectorAll("[name=watch]")];
  const ask = () => {
    const { example } = action.selectedOptions[0].dataset;
    Object.assign(value, { hidden: !example, placeholder: example || "" });
    value.setAttribute("list", `${action.value}-list`);
  };
  all.addEventListener("change", () => ticks.forEach((tick) => (tick.checked = all.checked)));
  ticks.forEach((tick) => tick.addEventListener("change", () => (all.checked = false)));
  action.addEventListener("change", ask);
  ask();
}
