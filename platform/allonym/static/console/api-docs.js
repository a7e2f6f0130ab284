// Follows the theme that was chosen in the admin, or else the system's.
const chosenTheme = JSON.parse(localStorage.adminTheme ?? '"auto"');
const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
const isDark = chosenTheme === "auto" ? systemIsDark : chosenTheme === "dark";
document.documentElement.classList.toggle("dark-mode", isDark);
