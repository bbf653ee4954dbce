import com.lexicalscope.jewel.cli.CliFactory;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.apache.ctakes.core.pipeline.CliOptionals;
import org.apache.ctakes.core.pipeline.PiperFileReader;
import org.apache.ctakes.typesystem.type.structured.DocumentID;
import org.apache.ctakes.typesystem.type.syntax.BaseToken;
import org.apache.uima.UIMAFramework;
import org.apache.uima.analysis_engine.AnalysisEngine;
import org.apache.uima.cas.impl.XmiCasSerializer;
import org.apache.uima.jcas.JCas;

/**
 * Loads the cTAKES pipeline of a piper file once, then answers each note on standard input with
 * its XMI on standard output, so that no note touches the disk.
 *
 * <p>A note is a 4-byte length and UTF-8. An answer is a byte that says whether it went well, a
 * 4-byte length, and the XMI or the failure. The first answer says whether the pipeline loaded.
 */
public class Worker {
  public static void main(String[] args) throws IOException {
    DataInputStream in = new DataInputStream(System.in);
    DataOutputStream out = new DataOutputStream(new BufferedOutputStream(System.out));
    System.setOut(System.err); // cTAKES prints its progress

    AnalysisEngine engine;
    JCas cas;
    try {
      CliOptionals noFlags = CliFactory.parseArguments(CliOptionals.class);
      PiperFileReader piper = new PiperFileReader(args[0], noFlags);
      engine = UIMAFramework.produceAnalysisEngine(piper.getBuilder().getAnalysisEngineDesc());
      cas = engine.newJCas();
    } catch (Exception | LinkageError | OutOfMemoryError error) {
      answer(out, false, cause(error).toString().getBytes(StandardCharsets.UTF_8));
      return;
    }
    answer(out, true, new byte[0]);

    try {
      while (true) {
        byte[] note = new byte[in.readInt()];
        in.readFully(note);
        try {
          answer(out, true, process(engine, cas, new String(note, StandardCharsets.UTF_8)));
        } catch (Exception | StackOverflowError error) {
          // Only the class, because a message may quote the note.
          answer(out, false, cause(error).getClass().getName().getBytes(StandardCharsets.UTF_8));
        }
      }
    } catch (EOFException noMoreNotes) {
      System.exit(0); // a dictionary may have left threads running
    }
  }

  private static byte[] process(AnalysisEngine engine, JCas cas, String note) throws Exception {
    cas.reset();
    cas.setDocumentText(note);
    DocumentID id = new DocumentID(cas);
    id.setDocumentID("note");
    id.addToIndexes();
    engine.process(cas);
    cas.removeAllIncludingSubtypes(BaseToken.type); // most of the XMI, and of no use
    ByteArrayOutputStream xmi = new ByteArrayOutputStream();
    XmiCasSerializer.serialize(cas.getCas(), xmi);
    return xmi.toByteArray();
  }

  private static Throwable cause(Throwable error) {
    return error.getCause() == null ? error : cause(error.getCause());
  }

  private static void answer(DataOutputStream out, boolean good, byte[] body) throws IOException {
    out.writeBoolean(good);
    out.writeInt(body.length);
    out.write(body);
    out.flush();
  }
}
