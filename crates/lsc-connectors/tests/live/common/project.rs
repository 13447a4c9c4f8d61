//! A project in a temporary folder.

use std::fs;
use std::path::PathBuf;

pub struct Project(pub tempfile::TempDir);

impl Project {
    pub fn with<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        // It keeps any config above the temporary folder out of the test.
        project.write("lsc.toml", "");
        files.iter().for_each(|(name, contents)| project.write(name, contents));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }
}
