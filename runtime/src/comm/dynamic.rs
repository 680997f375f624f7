//! Starting more ranks, and connecting groups that share no communicator.

use std::ffi::OsString;
use std::panic::Location;
use std::path::PathBuf;

use rankwise_transport::bootstrap::service::{ProgramRequest, Reply, Request, Side};

use super::Comm;
use crate::raw::Site;
use crate::{Call, Error, Group, Result};

/// A program to [`spawn`](Comm::spawn), and how to start it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Program(ProgramRequest);

impl Program {
    /// One rank of `executable`, in this rank's working directory and with the job's variables.
    /// A name without a slash is looked up in `PATH`.
    pub fn new(executable: impl Into<OsString>) -> Program {
        let (command, directory) = (vec![executable.into()], ".".into());
        Program(ProgramRequest { command, rank_count: 1, directory, ..Default::default() })
    }

    /// One more rank of this executable, with this process's arguments.
    pub fn current() -> Result<Program> {
        let executable = std::env::current_exe().map_err(|it| Error::Spawn(it.to_string()))?;
        Ok(Program::new(executable).args(std::env::args_os().skip(1)))
    }

    /// Appends arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Program {
        self.0.command.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Sets how many ranks run it.
    pub fn ranks(mut self, rank_count: usize) -> Program {
        self.0.rank_count = rank_count;
        self
    }

    /// Sets the working directory.
    pub fn current_dir(mut self, directory: impl Into<PathBuf>) -> Program {
        self.0.directory = directory.into();
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Program {
        self.0.variables.push((name.into(), value.into()));
        self
    }

    /// Starts it on this one of the job's hosts, instead of any that has a free slot.
    pub fn host(mut self, name: impl Into<String>) -> Program {
        self.0.host = Some(name.into());
        self
    }

    fn resolve(&self) -> Result<ProgramRequest, String> {
        let directory = std::path::absolute(&self.0.directory);
        let directory = directory.map_err(|error| format!("no working directory: {error}"))?;
        Ok(ProgramRequest { directory, ..self.0.clone() })
    }
}

impl Comm {
    /// Starts `programs` as a new world of this job, and gives the intercommunicator to it. All
    /// ranks call it, and only the `root`'s programs are read. MPI's names are `MPI_Comm_spawn` and
    /// `MPI_Comm_spawn_multiple`.
    ///
    /// It returns once every new rank has called [`init`](crate::init). If one cannot start, or
    /// ends before that, the others are killed and every caller gets [`Error::Spawn`].
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn spawn(
        &self,
        programs: impl IntoIterator<Item = Program>,
        root: usize,
    ) -> Call<impl Future<Output = Result<Comm>> + Send> {
        let programs: Result<_, _> = programs.into_iter().map(|it| it.resolve()).collect();
        let create_request = move |side| Ok(Request::Spawn(programs?, side));
        self.meet_through_launcher("spawn", root, create_request, Error::Spawn)
    }

    /// The intercommunicator to the ranks that have spawned this one's world. It is `None` in the
    /// job's first world, and after the first call. MPI's name is `MPI_Comm_get_parent`.
    pub fn take_parent(&self) -> Option<Comm> {
        let Side { context, peers } = self.session().parent.lock().take()?;
        let groups = (self.session().job.world.clone(), Some(Group::of(peers.into())));
        let parent = self.offspring(context, groups, None);
        parent.set_name("parent");
        Some(parent)
    }

    /// In a spawned world, waits until the job's other ranks can reach this one.
    pub(crate) async fn meet_parent(&self) -> Result<()> {
        if self.session().job.get_first_peer() > 0 {
            let Reply { side, .. } = self.call_launcher(Request::Join, Error::Start).await?;
            self.core().lock().peers().add_foreign_subscribers(&side.peers);
            *self.session().parent.lock() = Some(side);
        }
        Ok(())
    }

    /// Opens a port at which groups of this job can meet, and gives its name. It closes when this
    /// rank ends. MPI's name is `MPI_Open_port`.
    pub fn open_port(&self) -> Call<impl Future<Output = Result<String>> + Send> {
        Call(async { Ok(self.call_launcher(Request::OpenPort, Error::Port).await?.port) })
    }

    /// Closes a port, and fails those who wait at it. MPI's name is `MPI_Close_port`.
    pub fn close_port(&self, port: &str) -> Call<impl Future<Output = Result<()>> + Send> {
        let request = Request::ClosePort(port.into());
        Call(async { self.call_launcher(request, Error::Port).await.map(drop) })
    }

    /// Waits for a group to [`connect`](Self::connect) to `port`, and gives the intercommunicator
    /// to it. Only the `root`'s port is read. MPI's name is `MPI_Comm_accept`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn accept(
        &self,
        port: &str,
        root: usize,
    ) -> Call<impl Future<Output = Result<Comm>> + Send> {
        let create_request = move |side| Ok(Request::Accept(port.into(), side));
        self.meet_through_launcher("accept", root, create_request, Error::Port)
    }

    /// The other half of [`accept`](Self::accept). MPI's name is `MPI_Comm_connect`.
    ///
    /// # Cancel safety
    /// Dropping it half-way fails this communicator on every rank.
    #[track_caller]
    pub fn connect(
        &self,
        port: &str,
        root: usize,
    ) -> Call<impl Future<Output = Result<Comm>> + Send> {
        let create_request = move |side| Ok(Request::Connect(port.into(), side));
        self.meet_through_launcher("connect", root, create_request, Error::Port)
    }

    /// Lets any rank of the job look up `port` under the name `service`. MPI's name is
    /// `MPI_Publish_name`.
    pub fn publish_name(
        &self,
        service: &str,
        port: &str,
    ) -> Call<impl Future<Output = Result<()>> + Send> {
        let request = Request::Publish(service.into(), port.into());
        Call(async { self.call_launcher(request, Error::Name).await.map(drop) })
    }

    /// Undoes [`publish_name`](Self::publish_name). MPI's name is `MPI_Unpublish_name`.
    pub fn unpublish_name(&self, service: &str) -> Call<impl Future<Output = Result<()>> + Send> {
        let request = Request::Unpublish(service.into());
        Call(async { self.call_launcher(request, Error::Name).await.map(drop) })
    }

    /// The port that is published as `service`. MPI's name is `MPI_Lookup_name`.
    pub fn lookup_name(&self, service: &str) -> Call<impl Future<Output = Result<String>> + Send> {
        let request = Request::Lookup(service.into());
        Call(async { Ok(self.call_launcher(request, Error::Name).await?.port) })
    }

    async fn call_launcher(&self, request: Request, wrap: fn(String) -> Error) -> Result<Reply> {
        self.core().call_launcher(request).await.map_err(wrap)
    }

    /// Makes the intercommunicator to the group that the launcher names to `root`.
    #[track_caller]
    fn meet_through_launcher(
        &self,
        name: &'static str,
        root: usize,
        create_request: impl FnOnce(Side) -> Result<Request, String> + Send,
        wrap: fn(String) -> Error,
    ) -> Call<impl Future<Output = Result<Comm>> + Send> {
        let site: Site = Location::caller();
        let find_remote = move |context| async move {
            let request = create_request(Side { context, peers: self.group().peers().to_vec() });
            Ok(self.call_launcher(request.map_err(wrap)?, wrap).await?.side)
        };
        Call::collective(self, name, async move {
            match self.join_groups((name, site), root, find_remote).await {
                // The other ranks get the root's error as text.
                Err(Error::InvalidArgument(text)) => Err(wrap(text)),
                result => result,
            }
        })
    }
}
