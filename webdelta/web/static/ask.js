import { api } from "./api.js";

const [form, error, answer] = ["ask", "error", "answer"].map((id) => document.getElementById(id));

form.language.onchange = () => (form.text.placeholder = form.language.selectedOptions[0].dataset.example);
form.language.onchange();

form.onsubmit = async (event) => {
  event.preventDefault();
  error.hidden = true;
  answer.textContent = "Asking…";
  try {
    // The server has escaped everything in this markup that came from a page.
    answer.innerHTML = await api(`/ask/${form.language.value}`, { text: form.text.value });
  } catch (problem) {
    answer.textContent = "";
    error.textContent = (problem.line ? `Line ${problem.line}, column ${problem.column}: ` : "") + problem.message;
    error.hidden = false;
  }
};
