// Show an example in the language that is chosen.
export {};

const { language, text } = document.getElementById("ask").elements;
const offer = () => (text.placeholder = language.selectedOptions[0].dataset.example);

language.addEventListener("change", offer);
offer();
